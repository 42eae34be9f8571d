// A measure of some attempts with its interval, as `Measure.interval` in Python gives it.

import { valuesOf } from "../data/measures.js";
import { mean, standardError, sum, tCritical, Z_95 } from "./estimates.js";

/** @import { Estimate, Metric, Row } from "../base/types.js" */

/** Each eval's mean, of those that have the measure. @param {Row[]} rows With an eval's rows together. @param {Metric} metric */
export function evalMeans(rows, metric) {
  const means = [];
  for (let start = 0, end = 1; start < rows.length; end++) {
    if (rows[end]?.id === rows[start]?.id) continue;
    const values = valuesOf(rows.slice(start, end), metric.name);
    if (values.length) means.push(mean(values));
    start = end;
  }
  return means;
}

/** @param {number} rate @param {number} n @returns {Estimate} */
function wilson(rate, n) {
  const pull = Z_95 ** 2 / n;
  const centre = (rate + pull / 2) / (1 + pull);
  const reach = (Z_95 * Math.sqrt((rate * (1 - rate)) / n + pull / (4 * n))) / (1 + pull);
  return { mean: rate, low: rate ? centre - reach : 0, high: rate < 1 ? centre + reach : 1, n };
}

/** With z²/2 more evals at each end. @param {number[]} means @returns {Estimate} */
function padded(means) {
  const [rate, n, pad] = [mean(means), means.length, Z_95 ** 2 / 2];
  const centre = (n * rate + pad) / (n + 2 * pad);
  const squares = sum(means.map((value) => (value - centre) ** 2)) + pad * (centre ** 2 + (1 - centre) ** 2);
  const reach = Z_95 * Math.sqrt(squares / (n + 2 * pad - 1) / (n + 2 * pad));
  return { mean: rate, low: Math.max(0, centre - reach), high: Math.min(1, centre + reach), n };
}

/** A score interval for a rate, and otherwise Student's. @param {number[]} means @param {Metric} metric @returns {Estimate | null} */
export function estimateOf(means, { unit }) {
  if (!means.length) return null;
  const [centre, n] = [mean(means), means.length];
  if (unit === "rate" || unit === "fraction") {
    return means.every((value) => value === 0 || value === 1) ? wilson(centre, n) : padded(means);
  }
  const error = standardError(means);
  if (!error) return { mean: centre, low: null, high: null, n };
  const [reach, least] = [tCritical(n - 1) * error, means.some((value) => value < 0) ? -Infinity : 0];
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
