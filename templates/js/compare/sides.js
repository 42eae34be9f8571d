// Loads one side of a comparison, as its benchmarks' evals and totals. It mirrors evalpress/query/selection.py.

import { loadTotals } from "../data/catalogue.js";
import { benchmarkOf } from "../data/measures.js";
import { loadPack } from "../data/packs.js";
import { loadEvals } from "../data/rows.js";
import { alignedWith, askedIn, match } from "../data/same_questions.js";
import { mean, standardError, tCritical, Z_95 } from "../statistics/estimates.js";
import { PREVIOUS } from "./choices.js";

/** @import { Row, Total } from "../base/types.js" */
/** @import { Choice } from "./choices.js" */

/** @typedef {{evals: Map<string, Row[]>, totals: Total[], moved?: number, isUnpaired?: boolean}} Results A side's on one benchmark. */
/** @typedef {{group: string, benchmarks: Map<string, Results>}} Side */

/** How many runs before the base show whether an eval flips anyway. */
const RECENT_RUNS = 5;

/** @param {Choice} choice @param {Choice} other @returns {Promise<Side>} */
export async function loadSide(choice, other) {
  const { group } = choice.experiment;
  const [evals, totals, ran] = await Promise.all([
    loadEvals(choice.sources),
    loadTotals(choice.totalSources),
    choice.key === PREVIOUS && other.run.evals ? evalsMeant(other) : null,
  ]);
  const asked = ran && match(askedIn([...evals.values()].flat()), ran.asked).partners;
  /** @type {Map<string, Results>} */
  const benchmarks = new Map([...totals].map(([name, own]) => [name, { evals: new Map(), totals: own }]));
  const givers = new Set();
  for (const [id, tries] of evals) {
    if (ran && !ran.ids.has(id) && !asked?.has(id)) continue;
    const name = benchmarkOf(id, group, (task) => totals.has(task));
    if (!benchmarks.has(name)) benchmarks.set(name, { evals: new Map(), totals: [] });
    benchmarks.get(name)?.evals.set(id, tries);
    for (const row of tries) givers.add(row.source);
  }
  for (const results of benchmarks.values()) {
    // One run's totals would mislead where other runs give attempts too.
    const runs = results.totals.map((total) => total.run);
    const hasOthers = [...results.evals.values()].some((tries) => tries.some((row) => !runs.includes(row.source)));
    results.totals = hasOthers && runs.some((run) => givers.has(run)) ? [] : meansOfRepeats(results.totals);
  }
  return { group, benchmarks };
}

/**
 * A base under the new side's names: each eval has the id that its question has there.
 * @param {Side} base @param {Side} next @param {boolean} isOneBenchmark @returns {Side}
 */
export function alignedSide(base, next, isOneBenchmark) {
  const benchmarks = [...base.benchmarks].map(([own, results]) => {
    const name = isOneBenchmark && own === base.group ? next.group : own;
    const evals = next.benchmarks.get(name)?.evals;
    return /** @type {const} */ ([name, { ...results, ...(evals && alignedWith(results.evals, evals)) }]);
  });
  return { group: base.group, benchmarks: new Map(benchmarks) };
}

/** One total of each name. Its error is widened as `Measure.widened_stderr` is. @param {Total[]} totals */
function meansOfRepeats(totals) {
  const newest = totals.filter((total, at) => totals.findIndex(({ name }) => name === total.name) === at);
  return newest.map((total) => {
    const values = totals.filter(({ name }) => name === total.name).map(({ value }) => value);
    if (new Set(values).size === 1) return total;
    const stderr = ((standardError(values) ?? 0) * tCritical(values.length - 1)) / Z_95;
    return { ...total, value: mean(values), stderr };
  });
}

/** Those that a run ran and, if it never finished, those that it did not get to. @param {Choice} choice */
async function evalsMeant({ sources, run }) {
  const [evals, unrun] = await Promise.all([
    loadEvals(sources),
    run.previous?.unrun ? loadPack(run.previous.unrun) : [],
  ]);
  return { ids: new Set([...evals.keys(), ...unrun]), asked: askedIn([...evals.values()].flat()) };
}

/**
 * The attempts of the few runs before a base, by the base's ids.
 * @param {Choice} choice @param {Side} base Not aligned. @param {Choice} next
 */
export async function loadHistory({ experiment, run }, base, next) {
  const older = experiment.snapshots.slice(experiment.snapshots.indexOf(run) + 1);
  const runs = older.filter((each) => !next.sources.includes(each)).slice(0, RECENT_RUNS);
  const evals = new Map([...base.benchmarks.values()].flatMap((results) => [...results.evals]));
  /** @type {Map<string, Row[]>} */
  const history = new Map();
  for (const earlier of await Promise.all(runs.map((each) => loadEvals([each])))) {
    for (const [id, tries] of alignedWith(earlier, evals).evals)
      history.set(id, [...(history.get(id) ?? []), ...tries]);
  }
  return history;
}
