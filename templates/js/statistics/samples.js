// A measure of some attempts with its interval, as `Measure.interval` in Python gives it.

import { valuesOf } from "../data/measures.js";
import { clusteredSample } from "./clusters.js";
import { mean, standardError, sum, tCritical, Z_95 } from "./estimates.js";

/** @import { Estimate, Metric, Row } from "../base/types.js" */

/** @typedef {{value: number, cluster: number}} EvalMean */

/** Each eval's mean, of those that have the measure. @param {Row[]} rows With an eval's rows together. @param {Metric} metric */
export function evalMeans(rows, metric) {
  const means = [];
  for (let start = 0, end = 1; start < rows.length; end++) {
    if (rows[end]?.id === rows[start]?.id) continue;
    const values = valuesOf(rows.slice(start, end), metric.name);
    if (values.length) means.push({ value: mean(values), cluster: rows[start]?.cluster ?? 0 });
    start = end;
  }
  return means;
}

/** @param {number} rate @param {number} n */
function wilson(rate, n) {
  const pull = Z_95 ** 2 / n;
  const centre = (rate + pull / 2) / (1 + pull);
  const reach = (Z_95 * Math.sqrt((rate * (1 - rate)) / n + pull / (4 * n))) / (1 + pull);
  return { low: rate ? centre - reach : 0, high: rate < 1 ? centre + reach : 1 };
}

/** With z²/2 more evals at each end. @param {number[]} means @param {number} n */
function padded(means, n) {
  const [rate, pad] = [mean(means), Z_95 ** 2 / 2];
  const variance = sum(means.map((value) => (value - rate) ** 2)) / Math.max(1, means.length - 1);
  const centre = (n * rate + pad) / (n + 2 * pad);
  const squares = (n - 1) * variance + n * (rate - centre) ** 2 + pad * (centre ** 2 + (1 - centre) ** 2);
  const reach = Z_95 * Math.sqrt(squares / (n + 2 * pad - 1) / (n + 2 * pad));
  return { low: Math.max(0, centre - reach), high: Math.min(1, centre + reach) };
}

/** A score interval for a rate, and otherwise Student's. @param {EvalMean[]} evals @param {Metric} metric @returns {Estimate | null} */
export function estimateOf(evals, { unit }) {
  if (!evals.length) return null;
  const [means, clusters] = [evals.map(({ value }) => value), evals.map(({ cluster }) => cluster)];
  const { units, inflation } = clusteredSample(means, clusters);
  const [centre, n] = [mean(means), means.length];
  if (unit === "rate" || unit === "fraction") {
    const doubt = units < n && standardError(means) ? (tCritical(units - 1) / tCritical(n - 1)) ** 2 : 1;
    const size = Math.max(1, n / inflation / doubt);
    const isBinary = means.every((value) => value === 0 || value === 1);
    return { mean: centre, ...(isBinary ? wilson(centre, size) : padded(means, size)), n };
  }
  const error = standardError(means, inflation);
  if (!error) return { mean: centre, low: null, high: null, n };
  const [reach, least] = [tCritical(units - 1) * error, means.some((value) => value < 0) ? -Infinity : 0];
  return { mean: centre, low: Math.max(least, centre - reach), high: centre + reach, n };
}

/** Newcombe's interval, from the two sides' own. @param {Estimate} own @param {Estimate} rest @returns {Estimate} */
export function differenceFrom(own, rest) {
  const change = own.mean - rest.mean;
  if (own.low === null || own.high === null || rest.low === null || rest.high === null) {
    return { mean: change, low: null, high: null, n: 0 };
  }
  const below = Math.hypot(own.mean - own.low, rest.high - rest.mean);
  const above = Math.hypot(own.high - own.mean, rest.mean - rest.low);
  return { mean: change, low: change - below, high: change + above, n: 0 };
}
