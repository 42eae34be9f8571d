// How one measure differs between two runs, and whether that is more than noise, as `evalpress compare` says.

import { asDealt, clusteredSample, clusterOf } from "./clusters.js";
import { holm, mean, meanDifference, normalP, SIGNIFICANCE, Z_95 } from "./estimates.js";
import { isTooFew, permutationP } from "./permutation.js";

/** @import { Estimate, Metric } from "../base/types.js" */
/** @import { Tries } from "./permutation.js" */

/**
 * @typedef {object} Difference
 * @property {Metric} metric
 * @property {number} base
 * @property {number} next
 * @property {Estimate} estimate New minus base. Its `n` counts the paired evals, and is 0 for totals.
 * @property {number | null} pValue Null for totals without standard errors.
 * @property {boolean} isTooFew
 * @property {number} [step] What one eval moves a rate by, where each has one pass or fail a side.
 * @property {number} [tests] How many the p-value is corrected for.
 */

/** For a test that sees a change four times in five. */
const Z_POWER = 0.8416212335729143;

/** The most pressing first. */
export const JUDGEMENTS = ["worse", "better", "not judged", "within noise"];

/** @param {Metric} metric @param {Tries[]} evals @returns {Difference | null} */
export function pairedDifference(metric, evals) {
  if (!evals.length) return null;
  const differences = evals.map(([base, next]) => mean(next) - mean(base));
  const clusters = evals.map(clusterOf);
  const [sample, dealt] = [clusteredSample(differences, clusters), asDealt(evals, clusters)];
  return {
    metric,
    base: mean(evals.map(([base]) => mean(base))),
    next: mean(evals.map(([, next]) => mean(next))),
    estimate: meanDifference(sample, metric.unit === "rate" || metric.unit === "fraction"),
    pValue: permutationP(dealt),
    isTooFew: isTooFew(dealt),
    step: metric.unit === "rate" && evals.flat().every(isOneVerdict) ? 1 / evals.length : 0,
  };
}

/** @param {number[]} values */
function isOneVerdict(values) {
  return values.length === 1 && (values[0] === 0 || values[0] === 1);
}

/** About the smallest true change that the test would see four times in five. @param {Difference} difference */
export function detectable({ metric, estimate: { low, high }, isTooFew, step = 0, tests = 1 }) {
  if (low === null || high === null || isTooFew) return null;
  let z = 0;
  for (let stride = 4; stride > 1e-9; stride /= 2) if (normalP(z + stride) > SIGNIFICANCE / tests) z += stride;
  // However little noise there is, McNemar's test needs six evals to change, and one more as the tests double.
  const size = Math.max(step * (8 + 1.2 * Math.log2(tests)), ((z + Z_POWER) * (high - low)) / 2 / Z_95);
  return metric.unit === "rate" || metric.unit === "fraction" ? Math.min(size, 1) : size;
}

/** @typedef {{value: number, stderr: number | null}} Measured */

/** @param {Metric} metric @param {Measured} base @param {Measured} next @returns {Difference} */
export function unpairedDifference(metric, base, next) {
  const change = next.value - base.value;
  const error = base.stderr === null || next.stderr === null ? null : Math.hypot(base.stderr, next.stderr);
  const end = (/** @type {number} */ side) => (error ? change + side * Z_95 * error : null);
  return {
    metric,
    base: base.value,
    next: next.value,
    estimate: { mean: change, low: end(-1), high: end(1), n: 0 },
    pValue: error ? normalP(change / error) : change || error === null ? null : 1,
    isTooFew: false,
  };
}

/** For one verdict that rests on all of them. @template {Difference} Each @param {Each[]} differences */
export function corrected(differences) {
  const pValues = holm(differences.flatMap((each) => each.pValue ?? []));
  const tests = pValues.length;
  return differences.map((each) => ({
    ...each,
    tests,
    pValue: each.pValue === null ? null : (pValues.shift() ?? null),
  }));
}

/** @param {Difference} difference */
export function judgementOf({ metric, estimate, pValue }) {
  if (pValue !== null && pValue >= SIGNIFICANCE) return "within noise";
  return pValue === null || !metric.sign ? "not judged" : estimate.mean * metric.sign > 0 ? "better" : "worse";
}

/** Worse anywhere is worse. @param {Difference[]} differences */
export function overall(differences) {
  /** @type {string[]} */
  const judgements = differences.map(judgementOf);
  return ["worse", "better", "within noise"].find((word) => judgements.includes(word)) ?? "not judged";
}
