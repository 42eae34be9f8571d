// Evals that a harness names as related are not independent evidence. It mirrors evalpress/query/clusters.py.

import { valuesOf } from "../data/measures.js";
import { mean, standardError, sum } from "./estimates.js";

/** @import { Row } from "../base/types.js" */
/** @import { Tries } from "./permutation.js" */

/** @typedef {number[] & {cluster?: number}} Values One eval's. */
/** @typedef {{means: number[], units: number, inflation: number}} Sample A unit is a cluster, or an eval that stands alone. */

/** @param {number[]} values @param {number | undefined} cluster @returns {Values} */
export function inCluster(values, cluster) {
  return cluster ? Object.assign(values, { cluster }) : values;
}

/** @param {Row[]} tries @param {string} measure */
export function evalValues(tries, measure) {
  return inCluster(valuesOf(tries, measure), tries[0]?.cluster);
}

/** In whatever order its sides come. One side is enough to name it. @param {Tries} tries */
export function clusterOf([base, next]) {
  return Math.max(base.cluster ?? 0, next.cluster ?? 0);
}

/** The evals' places. Null if each stands alone, or if all are in one. @param {number[]} clusters */
function groupsOf(clusters) {
  if (!clusters.some(Boolean)) return null;
  const groups = [...Map.groupBy(clusters.keys(), (at) => clusters[at] || -1 - at).values()];
  return groups.length > 1 && groups.length < clusters.length ? groups : null;
}

/** @param {number[]} means @param {number[]} clusters @returns {Sample} */
export function clusteredSample(means, clusters) {
  const [groups, n] = [groupsOf(clusters), means.length];
  if (!groups) return { means, units: n, inflation: 1 };
  const [centre, error, units] = [mean(means), standardError(means), groups.length];
  const squares = sum(groups.map((group) => sum(group.map((at) => (means[at] ?? 0) - centre)) ** 2));
  const inflation = Math.max(1, error ? (squares * units) / (units - 1) / (n * error) ** 2 : n / units);
  return { means, units, inflation };
}

/** Of each eval's mean. @param {Values[]} evals None is empty. */
export function sampleOf(evals) {
  const clusters = evals.map((values) => values.cluster ?? 0);
  return clusteredSample(evals.map(mean), clusters);
}

/** For the permutation test, in which a cluster's evals change sides together. @param {Tries[]} evals @param {number[]} clusters @returns {Tries[]} */
export function asDealt(evals, clusters) {
  const groups = groupsOf(clusters)?.map((group) => group.map((at) => /** @type {Tries} */ (evals[at])));
  const total = (/** @type {Tries[]} */ own, /** @type {0 | 1} */ side) => [sum(own.map((each) => mean(each[side])))];
  return groups?.flatMap((own) => (own.length > 1 ? [[total(own, 0), total(own, 1)]] : own)) ?? evals;
}
