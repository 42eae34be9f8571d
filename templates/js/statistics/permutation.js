// The one test of whether two runs differ: deal each eval's attempts at random between them.
// It mirrors evalpress/query/permutation.py, limits included, so that both are exact in the same cases.

import { mcnemar, mean, normalP, SIGNIFICANCE, spreadOf, sum } from "./estimates.js";

/** @import { Values } from "./clusters.js" */

/** @typedef {[base: Values, next: Values]} Tries One eval's values in both runs. */

const MOST_STEPS = 40000;
const MOST_EVALS = 200;
const MOST_TRIES = 40;
const GRID = 720720 * 10000;

/** How often a deal gives a mean difference at least as large, in either direction. @param {Tries[]} evals */
export function permutationP(evals) {
  const varied = evals.filter(([base, next]) => spreadOf(base.concat(next)) > 0);
  if (!varied.length) return 1;
  const differences = varied.map(([base, next]) => mean(next) - mean(base));
  const isSingle = varied.every(([base, next]) => base.length + next.length === 2);
  if (isSingle && new Set(differences.map(Math.abs)).size === 1) {
    const gained = differences.filter((difference) => difference > 0).length;
    return mcnemar(gained, differences.length - gained);
  }
  const observed = Math.abs(sum(differences));
  const variance = sum(varied.map(varianceOf));
  return exactP(varied, observed) ?? (variance ? normalP(observed / Math.sqrt(variance)) : 1);
}

/** Whether not even the most uneven deal would be significant. @param {Tries[]} evals */
export function isTooFew(evals) {
  const deals = evals.reduce((all, [base, next]) => all * choose(base.length + next.length, next.length), 1);
  const isMirrored = evals.every(([base, next]) => base.length === next.length);
  return (isMirrored ? 2 : 1) / deals >= SIGNIFICANCE;
}

/** @param {number} n @param {number} k */
function choose(n, k) {
  let ways = 1;
  for (let taken = 1; taken <= k; taken++) ways = (ways * (n - k + taken)) / taken;
  return ways;
}

/** @param {Tries} tries */
function varianceOf([base, next]) {
  const pooled = base.concat(next);
  const centre = mean(pooled);
  return (
    (sum(pooled.map((value) => (value - centre) ** 2)) / (pooled.length - 1)) * (1 / base.length + 1 / next.length)
  );
}

/** As Python orders lists. @param {number[]} a @param {number[]} b */
function listOrder(a, b) {
  return a.map((value, at) => value - (b[at] ?? -Infinity)).find(Boolean) ?? a.length - b.length;
}

/** Null where it would take too long. @param {Tries[]} evals @param {number} observed */
function exactP(evals, observed) {
  if (evals.length > MOST_EVALS || evals.some(([base, next]) => base.length + next.length > MOST_TRIES)) return null;
  const pools = evals.map(([base, next]) => ({ count: next.length, pooled: base.concat(next).sort((a, b) => a - b) }));
  const spread = Math.max(...pools.map(({ pooled }) => spreadOf(pooled)));
  const grid = GRID / 10 ** Math.max(-290, Math.ceil(Math.log10(spread) - 1e-9));
  let [sums, steps] = [new Map([[0, 1]]), 0];
  pools.sort((a, b) => a.count - b.count || listOrder(a.pooled, b.pooled));
  for (const [index, { count, pooled }] of pools.entries()) {
    const deals = dealsOf(pooled, count, grid);
    if (!deals) return null;
    steps += sums.size * deals.size;
    // The sums never get fewer, so each eval still to come takes at least a step for each.
    if (steps + sums.size * (pools.length - index - 1) > MOST_STEPS) return null;
    const added = new Map();
    for (const [total, chance] of sums) {
      for (const [difference, share] of deals) addTo(added, total + difference, chance * share);
    }
    sums = added;
  }
  const least = observed * grid - evals.length; // Each eval's difference was rounded.
  return Math.min(1, sum([...sums].map(([total, chance]) => (Math.abs(total) >= least ? chance : 0))));
}

/** The chance of each difference, when `count` of one eval's values go to the new run. @param {number[]} pooled @param {number} count @param {number} grid */
function dealsOf(pooled, count, grid) {
  /** @type {Map<number, number>} */
  const times = new Map();
  for (const value of pooled) addTo(times, value - (pooled[0] ?? 0), 1);
  if ([...times.values()].reduce((all, there) => all * (there + 1), 1) > MOST_STEPS / 8) return null;
  let hands = [{ size: 0, total: 0, ways: 1 }];
  for (const [value, there] of times) {
    hands = hands.flatMap(({ size, total, ways }) =>
      Array.from({ length: Math.min(there, count - size) + 1 }, (_, taken) => ({
        size: size + taken,
        total: total + taken * value,
        ways: ways * choose(there, taken),
      })),
    );
  }
  const [whole, allWays] = [sum([...times].map(([value, there]) => value * there)), choose(pooled.length, count)];
  /** @type {Map<number, number>} */
  const deals = new Map();
  for (const { total, ways } of hands.filter(({ size }) => size === count)) {
    addTo(deals, Math.floor((total / count - (whole - total) / (pooled.length - count)) * grid + 0.5), ways / allWays);
  }
  return deals;
}

/** @param {Map<number, number>} amounts @param {number} key @param {number} amount */
function addTo(amounts, key, amount) {
  amounts.set(key, (amounts.get(key) ?? 0) + amount);
}
