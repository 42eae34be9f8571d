// Two sides set against each other, benchmark by benchmark. It mirrors evalpress/query/pairs.py.

import { isAmount, isRate, scoreMeasure, valuesOf } from "../data/measures.js";
import { corrected, pairedDifference, unpairedDifference } from "../statistics/difference.js";
import { mean, standardError } from "../statistics/estimates.js";

/** @import { Benchmark, Metric, Row } from "../base/types.js" */
/** @import { Tries } from "../statistics/permutation.js" */
/** @import { Results, Side } from "./sides.js" */

/** @typedef {{measure: string | null, benchmark: string | null, isSlice?: boolean}} Focus Null for the headline, and for all. */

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
  const values = new Map([...evals].map(([id, tries]) => [id, valuesOf(tries, name)]));
  const means = [...values.values()].filter((each) => each.length).map(mean);
  const total = totals.find((each) => each.name === name);
  if (total && (isPooled || !means.length)) return { ...total, values: null };
  return means.length ? { value: mean(means), stderr: standardError(means), values } : null;
}

/** Paired where both have attempts, else from the totals. @param {Results} base @param {Results} next @param {Metric} metric */
export function differenceOf(base, next, metric) {
  const [was, now] = [measureOf(base, metric), measureOf(next, metric)];
  if (!was || !now) return null;
  if (!was.values || !now.values || base.isUnpaired) return unpairedDifference(metric, was, now);
  const evals = [...now.values].map(([id, values]) => /** @type {Tries} */ ([was.values.get(id) ?? [], values]));
  return pairedDifference(
    metric,
    evals.filter(([before, after]) => before.length && after.length),
  );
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
 * @param {{benchmark: string, metric: Metric}[]} paired @param {Map<string, Row[]>} before @param {Side} next
 */
function pooledDifferences(paired, before, next) {
  const measures = Map.groupBy(paired, ({ metric }) => `${metric.sign} ${metric.unit} ${metric.name}`);
  const pooled = [...measures.values()].flatMap((own) => {
    const { metric } = /** @type {(typeof own)[0]} */ (own[0]);
    const now = new Map(own.flatMap(({ benchmark }) => [...(next.benchmarks.get(benchmark)?.evals ?? [])]));
    return differenceOf({ evals: before, totals: [] }, { evals: now, totals: [] }, metric) ?? [];
  });
  return corrected(pooled);
}

/** @param {Side} base Aligned with `next`. @param {Side} next @param {Map<string, Benchmark>} known @param {Focus} focus */
export function pairOf(base, next, known, focus) {
  const earlier = base.benchmarks;
  const sharedBenchmarks = [...next.benchmarks.keys()].filter((name) => earlier.has(name)).sort();
  const isInFocus = (/** @type {string} */ name) => name === (focus.benchmark ?? name);
  /** @type {Map<string, Metric>} */
  const metricOfEval = new Map();
  /** @type {Map<string, Metric>} */
  const sharedMetrics = new Map();
  const differences = sharedBenchmarks.filter(isInFocus).flatMap((benchmark) => {
    const [was, now] = /** @type {[Results, Results]} */ ([earlier.get(benchmark), next.benchmarks.get(benchmark)]);
    const { shared, metric } = metricsOf(known.get(benchmark), was, now, focus.measure);
    for (const each of shared) sharedMetrics.set(each.name, each);
    const difference = metric && differenceOf(was, now, metric);
    if (!difference) return [];
    for (const id of difference.estimate.n ? [...was.evals.keys(), ...now.evals.keys()] : [])
      metricOfEval.set(id, metric);
    return { ...difference, benchmark, title: known.get(benchmark)?.title ?? benchmark };
  });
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
