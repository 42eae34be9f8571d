// Benchmarks made of others, in a comparison. It mirrors evalpress/query/measures/suite.py.

import { inCluster, sampleOf } from "../statistics/clusters.js";
import { pairedDifference, unpairedDifference } from "../statistics/difference.js";
import { choicesOf } from "./choices.js";
import { loadSide } from "./sides.js";

/** @import { Catalogue, Metric, Suite } from "../base/types.js" */
/** @import { Values } from "../statistics/clusters.js" */
/** @import { Tries } from "../statistics/permutation.js" */
/** @import { Choice } from "./choices.js" */
/** @import { Side } from "./sides.js" */

/** @typedef {{value: number, stderr: number | null, n: number | null, values: Map<string, Values> | null}} Member */

/** The plain ones in it, at any depth. @param {Suite | string} suite @returns {string[]} */
export function benchmarksOf(suite) {
  return typeof suite === "string" ? [suite] : [...new Set(suite.members.flatMap(benchmarksOf))];
}

/** @param {Suite} suite @returns {string[]} */
function namesIn({ members }) {
  return members.flatMap((each) => (typeof each === "string" ? each : [each.name, ...namesIn(each)]));
}

/** The benchmarks and suites for which these stand. @param {Suite[]} suites */
export function heldBy(suites) {
  const sets = suites.map((suite) => new Set(benchmarksOf(suite)));
  const smaller = suites.filter((suite) => {
    const own = benchmarksOf(suite);
    return sets.some((set) => set.size > own.length && own.every((name) => set.has(name)));
  });
  return new Set([...suites.flatMap(namesIn), ...smaller.map(({ name }) => name)]);
}

/** One side with its suites: those of which it lacks nothing. @param {Catalogue} catalogue @param {Choice} choice @param {Choice} other @param {string | null} asked */
export async function loadWithSuites(catalogue, choice, other, asked) {
  const { experiment, key } = choice;
  // A suite that spans experiments is judged only where it is asked for.
  const fellows = key === experiment.key ? experiment.fellows?.find(([name]) => name === asked)?.[1] : null;
  const side = fellows ? await loadJoined(catalogue, experiment.group, fellows) : await loadSide(choice, other);
  const { benchmarks } = side;
  const runsOf = (/** @type {string} */ name) => [...new Set(benchmarks.get(name)?.totals.map(({ run }) => run))];
  const suites = (experiment.suites ?? []).flatMap((at) => catalogue.suites[at] ?? []);
  const whole = suites.filter((suite) => {
    const [names, runs] = [benchmarksOf(suite), runsOf(suite.name)];
    if (benchmarks.get(suite.name)?.evals.size) return false;
    // The harness's total does not stand if a member is lacking, or has been run again since.
    const isStale = names.some((name) => runsOf(name).length) && names.some((name) => !isSame(runsOf(name), runs));
    if (isStale || !suite.isOfHarness) benchmarks.delete(suite.name);
    return names.every((name) => benchmarks.has(name)) && (names.length > 1 || !suite.isOfHarness);
  });
  return { side, suites: whole };
}

/** @param {unknown[]} one @param {unknown[]} other */
function isSame(one, other) {
  return one.length === other.length && one.every((each) => other.includes(each));
}

/** Each eval's id starts with its group. @param {Catalogue} catalogue @param {string} group @param {string[]} keys @returns {Promise<Side>} */
async function loadJoined(catalogue, group, keys) {
  const choices = keys.flatMap((key) => choicesOf(catalogue, key, key)?.[1] ?? []);
  const sides = await Promise.all(choices.map((choice) => loadSide(choice, choice)));
  const benchmarks = sides.flatMap((side) =>
    [...side.benchmarks].map(([name, results]) => {
      const rows = [...results.evals.values()].flat().map((row) => ({ ...row, id: `${side.group}/${row.id}` }));
      const evals = Map.groupBy(rows, ({ id }) => id);
      return /** @type {const} */ ([name, { ...results, evals }]);
    }),
  );
  return { group, benchmarks: new Map(benchmarks) };
}

/** They add up to 1. Null if a size is needed and not known. @param {Suite} suite @param {Map<string, number | null>} sizes @returns {Map<string, number> | null} */
function sharesOf({ members, weight }, sizes) {
  const parts = [];
  for (const [at, member] of members.entries()) {
    const own = benchmarksOf(member).flatMap((name) => (sizes.has(name) ? (sizes.get(name) ?? 0) : []));
    if (!own.length) continue;
    const inner = typeof member === "string" ? new Map([[member, 1]]) : sharesOf(member, sizes);
    if (!inner || (weight === "evals" && own.includes(0))) return null;
    parts.push({ inner, size: weight === "evals" ? sum(own) : weight === "equal" ? 1 : (weight[at] ?? 0) });
  }
  const [whole, shares] = [sum(parts.map(({ size }) => size)), new Map()];
  for (const { inner, size } of parts)
    for (const [name, share] of inner) shares.set(name, (shares.get(name) ?? 0) + (share * size) / whole);
  return shares;
}

/** @param {number[]} numbers */
function sum(numbers) {
  return numbers.reduce((total, each) => total + each, 0);
}

/** @param {Suite} suite @param {Map<string, Member>} members */
function weightedMean(suite, members) {
  const shares = sharesOf(suite, new Map([...members].map(([name, { n }]) => [name, n])));
  if (!shares) return null;
  const parts = [...members].map(([name, each]) => ({ ...each, share: shares.get(name) ?? 0 }));
  const value = sum(parts.map((each) => each.share * each.value));
  if (parts.some(({ values }) => !values)) {
    const errors = parts.flatMap(({ share, stderr }) => (stderr === null ? [] : share * stderr));
    return { value, stderr: errors.length === parts.length ? Math.hypot(...errors) : null };
  }
  const squares = parts.map(({ share, values, value: own }) => {
    const { means, units, inflation } = sampleOf([...(values?.values() ?? [])].filter((each) => each.length));
    const [n, within] = [means.length, sum(means.map((each) => (each - own) ** 2))];
    return (share / n) ** 2 * (within * inflation + (n * (own - value)) ** 2 / units);
  });
  const size = Math.max(Math.round(1 / sum(parts.map(({ share, n }) => share ** 2 / (n ?? 1)))), 2);
  const count = sum(parts.map(({ n }) => n ?? 0));
  return { value, stderr: count > 1 ? Math.sqrt((sum(squares) * size) / (size - 1)) : null };
}

/**
 * Paired within each member if `isPaired` and all have attempts, else unpaired.
 * @param {Suite} suite @param {Metric} metric @param {Map<string, Member>[]} sides @param {boolean} isPaired
 * @param {({value: number, stderr: number | null} | undefined)[]} reported The harness's own total on each side.
 */
export function suiteDifference(suite, metric, sides, isPaired, reported) {
  const [base = new Map(), next = new Map()] = sides;
  const hasAttempts = sides.map((side) => side.size > 0 && [...side.values()].every(({ values }) => values));
  if (!isPaired || hasAttempts.includes(false)) {
    const [was, now] = sides.map((side, at) => {
      const [ours, own] = [side.size ? weightedMean(suite, side) : null, hasAttempts[at] ? null : reported[at]];
      return own ? { value: own.value, stderr: own.stderr || (ours?.stderr ?? null) } : ours;
    });
    return was && now ? unpairedDifference(metric, was, now) : null;
  }
  /** @type {Map<string, Tries[]>} */
  const paired = new Map();
  for (const [name, { values }] of next) {
    const evals = [...values].map(([id, now]) => /** @type {Tries} */ ([base.get(name)?.values.get(id) ?? [], now]));
    const shared = evals.filter(([was, now]) => was.length && now.length);
    if (shared.length) paired.set(name, shared);
  }
  const sizes = new Map([...paired].map(([name, evals]) => [name, evals.length]));
  const [shares, count] = [sharesOf(suite, sizes), sum([...sizes.values()])];
  const scaled = [...paired].flatMap(([name, evals]) => {
    const scale = Number((((shares?.get(name) ?? 0) * count) / evals.length).toFixed(12));
    const times = (/** @type {number} */ value) => value * scale;
    return evals.map((tries) => /** @type {Tries} */ (tries.map((side) => inCluster(side.map(times), side.cluster))));
  });
  return pairedDifference(metric, scaled);
}
