// Two sides set against each other, benchmark by benchmark. It mirrors evalpress/query/pairs.py.

import { isAmount, isRate, scoreMeasure, valuesOf } from "../data/measures.js";
import { evalValues, sampleOf } from "../statistics/clusters.js";
import { corrected, pairedDifference, unpairedDifference } from "../statistics/difference.js";
import { mean, standardError } from "../statistics/estimates.js";
import { benchmarksOf, heldBy, suiteDifference } from "./suites.js";

/** @import { Benchmark, Metric, Row, Suite } from "../base/types.js" */
/** @import { Tries } from "../statistics/permutation.js" */
/** @import { Results, Side } from "./sides.js" */

/** @typedef {{measure: string | null, benchmark: string | null, isSlice?: boolean, suites: Suite[]}} Focus Null for the headline, and for all. Both whole sides have the suites. */

/** @param {Results} results @param {Metric[]} metrics */
function metricsIn({ evals, totals }, metrics) {
  const [names, all] = [new Set(totals.map((total) => total.name)), [...evals.values()]];
  for (const tries of all) for (const row of tries) for (const [name] of row.scores) names.add(scoreMeasure(name));
  return metrics.filter(
    ({ name }) =>
      names.has(name) || ((isRate(name) || isAmount(name)) && all.some((tries) => valuesOf(tries, name).length)),
  );
}

/** Ours stands where both sources have one, since it can be paired. @param {Results} results @param {Metric} metric */
function measureOf({ evals, totals }, { name, isPooled }) {
  const values = new Map([...evals].map(([id, tries]) => [id, evalValues(tries, name)]));
  const { means, inflation } = sampleOf([...values.values()].filter((each) => each.length));
  const total = totals.find((each) => each.name === name);
  if (total && (isPooled || !means.length)) return { ...total, values: null };
  return means.length ? { value: mean(means), stderr: standardError(means, inflation), n: means.length, values } : null;
}

/** Paired where both have attempts, else from the totals. @param {Results} base @param {Results} next @param {Metric} metric */
function differenceOf(base, next, metric) {
  const [was, now] = [measureOf(base, metric), measureOf(next, metric)];
  if (!was || !now) return null;
  if (!was.values || !now.values || base.isUnpaired) return unpairedDifference(metric, was, now);
  const evals = [...now.values].map(([id, values]) => /** @type {Tries} */ ([was.values.get(id) ?? [], values]));
  return pairedDifference(
    metric,
    evals.filter(([before, after]) => before.length && after.length),
  );
}

/** Of a benchmark or a suite. A slice has the members that are left. @param {Map<string, Results>[]} sides @param {string | Suite} subject @param {Metric} metric */
export function differenceOn(sides, subject, metric) {
  if (typeof subject === "string") {
    const [base, next] = sides.map((side) => side.get(subject));
    return base && next ? differenceOf(base, next, metric) : null;
  }
  const names = benchmarksOf(subject);
  const members = sides.map((side) => {
    const there = [...side].filter(([name]) => names.includes(name));
    const found = there.flatMap(([name, results]) => {
      const measure = metric.isPooled ? null : measureOf(results, metric);
      return measure ? [/** @type {const} */ ([name, measure])] : [];
    });
    return new Map(found.length === there.length ? found : []);
  });
  const reported = sides.map((side) => side.get(subject.name)?.totals.find(({ name }) => name === metric.name));
  return suiteDifference(subject, metric, members, !names.some((name) => sides[0]?.get(name)?.isUnpaired), reported);
}

/** All that a side has under a name. @param {Side} side @param {string | Suite} subject @returns {Results} */
function resultsOn({ benchmarks }, subject) {
  const names = typeof subject === "string" ? [subject] : [subject.name, ...benchmarksOf(subject)];
  const all = names.flatMap((name) => benchmarks.get(name) ?? []);
  return { evals: new Map(all.flatMap(({ evals }) => [...evals])), totals: all.flatMap(({ totals }) => totals) };
}

/** The headline; if neither side has it, the likeliest measure that both have. @param {Benchmark | undefined} benchmark @param {Results} base @param {Results} next @param {string | null} measure */
function metricsOf(benchmark, base, next, measure) {
  const [before, after] = [metricsIn(base, benchmark?.metrics ?? []), metricsIn(next, benchmark?.metrics ?? [])];
  const shared = after.filter((metric) => before.includes(metric));
  const named = [...before, ...after].find((metric) => metric.name === (measure ?? benchmark?.headline));
  const others = measure ? [] : shared.filter((metric) => !isAmount(metric.name));
  return { shared, metric: named ?? others.find((metric) => metric.sign) ?? others[0] };
}

/**
 * One test over all the paired evals, for each measure.
 * @param {{subject: string | Suite, metric: Metric}[]} paired @param {Map<string, Row[]>} before @param {Side} next
 */
function pooledDifferences(paired, before, next) {
  const measures = Map.groupBy(paired, ({ metric }) => `${metric.sign} ${metric.unit} ${metric.name}`);
  const pooled = [...measures.values()].flatMap((own) => {
    const { metric } = /** @type {(typeof own)[0]} */ (own[0]);
    const now = new Map(own.flatMap(({ subject }) => [...resultsOn(next, subject).evals]));
    return differenceOf({ evals: before, totals: [] }, { evals: now, totals: [] }, metric) ?? [];
  });
  return corrected(pooled);
}

/** @param {Side} base Aligned with `next`. @param {Side} next @param {Map<string, Benchmark>} known @param {Focus} focus */
export function pairOf(base, next, known, focus) {
  const earlier = base.benchmarks;
  const plain = [...next.benchmarks.keys()].filter((name) => earlier.has(name));
  const suites = new Map(focus.suites.map((suite) => [suite.name, suite]));
  const sharedBenchmarks = [...new Set([...plain, ...suites.keys()])].sort();
  const chosen = focus.benchmark === null ? null : benchmarksOf(suites.get(focus.benchmark) ?? focus.benchmark);
  const isInFocus = (/** @type {string} */ name) => chosen?.includes(name) ?? true;
  /** @type {Map<string, Metric>} */
  const metricOfEval = new Map();
  /** @type {Map<string, Metric>} */
  const sharedMetrics = new Map();
  const judge = (/** @type {string} */ benchmark) => {
    const subject = suites.get(benchmark) ?? benchmark;
    const [was, now] = [resultsOn(base, subject), resultsOn(next, subject)];
    const { shared, metric } = metricsOf(known.get(benchmark), was, now, focus.measure);
    for (const each of shared) sharedMetrics.set(each.name, each);
    const difference = metric && differenceOn([earlier, next.benchmarks], subject, metric);
    if (!difference) return [];
    for (const id of difference.estimate.n ? [...was.evals.keys(), ...now.evals.keys()] : [])
      metricOfEval.set(id, metric);
    return [{ ...difference, benchmark, subject, title: known.get(benchmark)?.title ?? benchmark }];
  };
  const judged = sharedBenchmarks.filter((name) => name === (focus.benchmark ?? name)).flatMap(judge);
  // A suite stands for its members, and gives way to them if it cannot be tested.
  const tested = judged.filter(({ benchmark, pValue }) => !suites.has(benchmark) || pValue !== null || chosen);
  const held = heldBy(tested.flatMap(({ benchmark }) => suites.get(benchmark) ?? []));
  const differences = tested.filter(({ benchmark }) => !held.has(benchmark));
  const inFocus = [...earlier].filter(([name]) => isInFocus(name));
  /** Questions that could not be matched are not known to be new or missing. @param {Side} side @param {Side} other */
  const evalsOf = (side, other) =>
    new Map(
      [...side.benchmarks].flatMap(([name, { evals }]) => {
        const isKnown = (/** @type {string} */ id) =>
          !earlier.get(name)?.isUnpaired || other.benchmarks.get(name)?.evals.has(id);
        return isInFocus(name) ? [...evals].filter(([id]) => isKnown(id)) : [];
      }),
    );
  const [before, after] = [evalsOf(base, next), evalsOf(next, base)];
  const paired = differences.filter(({ estimate }) => estimate.n);
  return {
    base,
    next,
    before,
    after,
    moved: inFocus.reduce((sum, [, { moved = 0 }]) => sum + moved, 0),
    unpaired: inFocus.filter(([, { isUnpaired }]) => isUnpaired).map(([name]) => known.get(name)?.title ?? name),
    pooled: focus.isSlice && paired.length > 1 ? pooledDifferences(paired, before, next) : [],
    sharedBenchmarks,
    sharedMetrics: [...sharedMetrics.values()],
    areDifferentBenchmarks: earlier.size > 0 && next.benchmarks.size > 0 && !sharedBenchmarks.length,
    differences: corrected(differences),
    metricOfEval,
  };
}

/** @typedef {ReturnType<typeof pairOf>} Pair */
