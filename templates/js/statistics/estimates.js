// Intervals and tests, as in evalpress/query/stats.py. Tests hold the two together.

/** @import { Estimate } from "../base/types.js" */
/** @import { Sample } from "./clusters.js" */

export const Z_95 = 1.959963984540054;
export const SIGNIFICANCE = 0.05;
const ROUNDING = 1e-12;

/** Neumaier's sum, so that the same values in another order do not count as a change. @param {number[]} values */
export function sum(values) {
  let [total, lost] = [0, 0];
  for (const value of values) {
    const next = total + value;
    lost += Math.abs(total) >= Math.abs(value) ? total - next + value : value - next + total;
    total = next;
  }
  return total + lost;
}

/** @param {number[]} values */
export function mean(values) {
  return sum(values) / values.length;
}

/** @param {number[]} values */
export function spreadOf(values) {
  return values.reduce((a, b) => Math.max(a, b)) - values.reduce((a, b) => Math.min(a, b));
}

/** Of the mean; null for one value. @param {number[]} values @param {number} inflation Of its variance, by clusters. */
export function standardError(values, inflation = 1) {
  const [centre, n] = [mean(values), values.length];
  if (n < 2) return null;
  if (spreadOf(values) <= ROUNDING * Math.abs(centre)) return 0;
  return Math.sqrt(sum(values.map((value) => (value - centre) ** 2)) / (n - 1) / (n / inflation));
}

/** Student's interval, which never has no width. @param {Sample} differences @param {boolean} isBounded By ±1. @returns {Estimate} */
export function meanDifference({ means, units, inflation }, isBounded) {
  const [centre, n, error] = [mean(means), means.length, standardError(means, inflation)];
  if (!error) {
    if (!isBounded) return { mean: centre, low: null, high: null, n };
    // So large a share of all evals could differ from those seen, by Wilson's bound, and lie at either end.
    const unseen = n > 1 ? Z_95 ** 2 / (units + Z_95 ** 2) : 1;
    return { mean: centre, low: centre + unseen * (-1 - centre), high: centre + unseen * (1 - centre), n };
  }
  const [reach, bound] = [tCritical(units - 1) * error, isBounded ? 1 : Infinity];
  return { mean: centre, low: Math.max(-bound, centre - reach), high: Math.min(bound, centre + reach), n };
}

/** The t within which 95% of Student's distribution lies. @param {number} freedom */
export function tCritical(freedom) {
  if (freedom > 300) {
    const z = Z_95;
    const terms = [
      (z ** 3 + z) / 4,
      (5 * z ** 5 + 16 * z ** 3 + 3 * z) / 96,
      (3 * z ** 7 + 19 * z ** 5 + 17 * z ** 3 - 15 * z) / 384,
      (79 * z ** 9 + 776 * z ** 7 + 1482 * z ** 5 - 1920 * z ** 3 - 945 * z) / 92160,
    ];
    return terms.reduce((sum, term, index) => sum + term / freedom ** (index + 1), z);
  }
  let [low, high] = [0, Math.PI / 2];
  for (let step = 0; step < 60; step++) {
    const angle = (low + high) / 2;
    if (tCoverage(angle, freedom) < 1 - SIGNIFICANCE) low = angle;
    else high = angle;
  }
  return Math.sqrt(freedom) * Math.tan(low);
}

/** @param {number} angle @param {number} freedom */
function tCoverage(angle, freedom) {
  const cosine = Math.cos(angle);
  const odd = freedom % 2;
  let [total, term] = [0, odd ? cosine : 1];
  for (let power = odd; power < freedom - 1; power += 2) {
    total += term;
    term *= (cosine * cosine * (power + 1)) / (power + 2);
  }
  return odd ? ((angle + Math.sin(angle) * total) * 2) / Math.PI : Math.sin(angle) * total;
}

/** @param {number} gained @param {number} lost */
export function mcnemar(gained, lost) {
  const n = gained + lost;
  let logTerm = -n * Math.LN2;
  let logTail = logTerm;
  for (let k = 1; k <= Math.min(gained, lost); k++) {
    logTerm += Math.log((n - k + 1) / k);
    logTail = logTerm + Math.log1p(Math.exp(logTail - logTerm));
  }
  return Math.min(1, 2 * Math.exp(logTail));
}

/** Two-sided: erfc(|z| / √2), by its series near 0 and its continued fraction in the tail. @param {number} z */
export function normalP(z) {
  const x = Math.abs(z) / Math.SQRT2;
  const density = Math.exp(-x * x) / Math.sqrt(Math.PI);
  if (x < 2) {
    let [total, term] = [0, x];
    for (let k = 1; k <= 50; k++) [total, term] = [total + term, (term * 2 * x * x) / (2 * k + 1)];
    return 1 - 2 * density * total;
  }
  let fraction = x;
  for (let k = 100; k > 0; k--) fraction = x + k / 2 / fraction;
  return density / fraction;
}

/** Each p-value, corrected for there being so many. @param {number[]} pValues */
export function holm(pValues) {
  const corrected = [...pValues];
  let highest = 0;
  for (const [done, [place, p]] of [...pValues.entries()].sort((a, b) => a[1] - b[1]).entries()) {
    corrected[place] = highest = Math.min(1, Math.max(highest, (pValues.length - done) * p));
  }
  return corrected;
}
