// A comparison narrowed by `where=` and broken down by `by=`, as `evalpress compare` does both.

import { el } from "../base/dom.js";
import { fixed, plural } from "../base/wording.js";
import { bucketsOf } from "../facets/buckets.js";
import { keeperOf, testOfAll } from "../facets/conditions.js";
import { valueCounts } from "../facets/counts.js";
import { changeCells } from "../facets/figure_cells.js";
import { countOf, isOfOutcome } from "../facets/outcomes.js";
import { membersOf, MOST_SLICES, sliceHeading, sliceTable, tooManySlices } from "../facets/slice_table.js";
import { isOfRun, readerOf } from "../facets/vocabulary.js";
import { corrected, judgementOf } from "../statistics/difference.js";
import { differenceWords, toneOf } from "./judgement.js";
import { differenceOn } from "./pair.js";
import { benchmarksOf } from "./suites.js";

/** @import { Row, Value } from "../base/types.js" */
/** @import { Slicing } from "../facets/facet_bar.js" */
/** @import { Pair } from "./pair.js" */
/** @import { Results, Side } from "./sides.js" */

/** @typedef {[base: Side, next: Side]} Sides The base is aligned with the new side. */

/** What the model did, which two runs share only by chance. */
const DOINGS = ["tool", "duration_ms", "output_tokens", "cost_usd", "estimated_cost_usd", "locator"];

/** @param {Side} side */
function evalsOfSide(side) {
  return [...side.benchmarks.values()].flatMap(({ evals }) => [...evals]);
}

/** @param {Side} side */
function rowsOfSide(side) {
  return evalsOfSide(side).flatMap(([, tries]) => tries);
}

/** Both sides' rows, with each eval's together and under one id. @param {Sides} sides */
export function rowsOfBoth(sides) {
  const evals = Map.groupBy(sides.flatMap(evalsOfSide), ([key]) => key);
  return [...evals.values()]
    .flat()
    .flatMap(([id, tries]) => tries.map((row) => (row.id === id ? row : { ...row, id })));
}

/** Each eval's values on either side. Null if the field is of the outcome, or the sides differ in it. @param {Sides} sides @param {string} field */
function valuesOfQuestions(sides, field) {
  if (DOINGS.includes(field) || isOfOutcome(field, sides.map(rowsOfSide))) return null;
  const read = readerOf(field);
  // Without pairs, nothing shows that a field is the question's and not the model's.
  const varies = (/** @type {Results | undefined} */ results) =>
    new Set([...(results?.evals.values() ?? [])].map((tries) => String([...new Set(tries.flatMap(read))].sort())))
      .size > 1;
  for (const [name, { isUnpaired }] of field.startsWith("meta.") ? sides[0].benchmarks : []) {
    if (isUnpaired && sides.some((side) => varies(side.benchmarks.get(name)))) return null;
  }
  /** @type {Map<string, Value[]>} */
  const values = new Map();
  for (const [key, tries] of sides.flatMap(evalsOfSide)) {
    const [known, own] = [values.get(key) ?? [], [...new Set(tries.flatMap(read))]];
    const isSame = known.length === own.length && own.every((value) => known.includes(value));
    if (known.length && own.length && !isSame) return null;
    values.set(key, own.length ? own : known);
  }
  return values;
}

/** @param {Side} side @param {(tries: Row[], key: string) => Row[]} kept @returns {Side} */
function narrowed({ group, benchmarks }, kept) {
  const left = [...benchmarks].flatMap(([name, results]) => {
    const evals = new Map([...results.evals].map(([key, tries]) => [key, kept(tries, key)]));
    for (const [key, tries] of evals) if (!tries.length) evals.delete(key);
    return evals.size ? [/** @type {[string, Results]} */ ([name, { ...results, evals, totals: [] }])] : [];
  });
  return { group, benchmarks: new Map(left) };
}

/** @param {Sides} sides @param {(key: string) => boolean} isKept */
function sidesOn(sides, isKept) {
  return /** @type {Sides} */ (sides.map((side) => narrowed(side, (tries, key) => (isKept(key) ? tries : []))));
}

/**
 * Whole runs and whole evals, by one rule for both sides. Null if nothing is kept.
 * `chosen` is each side's attempts, where conditions on the outcome chose them.
 * @param {Sides} all @param {Slicing} slicing
 */
export function narrowedSides(all, { conditions }) {
  const keepsRun = keeperOf(conditions.filter(({ field }) => isOfRun(field)));
  const shares = all.map((side) => new Set(rowsOfSide(side).map(keepsRun)));
  if (shares.some((each) => each.size) && !shares.some((each) => each.has(true))) return null;
  // A side that has no such run stays whole.
  const whole = /** @type {Sides} */ (
    all.map((side, at) => (shares[at]?.size === 2 ? narrowed(side, (tries) => tries.filter(keepsRun)) : side))
  );
  const others = conditions.filter(({ field }) => !isOfRun(field));
  const values = new Map(others.map(({ field }) => [field, valuesOfQuestions(whole, field)]));
  const [ofQuestions, ofOutcome] = [true, false].map((is) => others.filter(({ field }) => is === !!values.get(field)));
  const readerFor = (/** @type {string} */ field) => (/** @type {string} */ key) => values.get(field)?.get(key) ?? [];
  let sides = ofQuestions?.length ? sidesOn(whole, testOfAll(ofQuestions, readerFor)) : whole;
  let chosen = null;
  if (ofOutcome?.length) {
    const keeps = keeperOf(ofOutcome);
    const keys = new Set(sides.flatMap(evalsOfSide).flatMap(([key, tries]) => (tries.some(keeps) ? key : [])));
    chosen = sides.map((side) => rowsOfSide(side).filter(keeps));
    sides = sidesOn(sides, (key) => keys.has(key));
  }
  return sides === whole || sides.some((side) => side.benchmarks.size) ? { sides, whole, chosen } : null;
}

/** @typedef {NonNullable<ReturnType<typeof narrowedSides>>} Narrowing */

/** In place of a judgement. @param {Row[][]} chosen */
export function countsBox([base = [], next = []]) {
  const [was, now] = [countOf(base), countOf(next)];
  const failed = `${fixed(was.failures, 0)} → ${fixed(now.failures, 0)} failed`;
  const counts = el("b", {}, `${fixed(was.attempts, 0)} → ${plural(now.attempts, "attempt")}`);
  const why = el("p", "faint", "They are chosen by how they went, so they have no rate or test.");
  return el(
    "div",
    "judgement skipped",
    el("div", {}, el("h2", {}, "Counted"), el("p", {}, counts, `, of which ${failed}`), why),
  );
}

/** @param {Pair} pair @param {Narrowing} narrowing @param {Slicing} slicing */
export function pairedBreakdown({ base, next, differences }, { sides, whole, chosen }, { by, conditions }) {
  if (!by) return null;
  const values = chosen ? null : valuesOfQuestions(whole, by);
  if (!values) {
    const counted = (chosen ?? sides.map(rowsOfSide)).map((rows, at) => ({ name: at ? "New" : "Base", rows }));
    return valueCounts(counted, by, conditions, "This tells how attempts went, or differs between the runs");
  }
  const lists = [...new Set(sides.flatMap(evalsOfSide).map(([key]) => key))].map((key) => values.get(key) ?? []);
  const buckets = bucketsOf(by, lists);
  if (new Set(lists.flatMap(buckets.labels)).size > MOST_SLICES) return tooManySlices(by);
  const slices = corrected(
    differences.flatMap(({ subject, title, metric }) => {
      const [was, now] = [base, next].map((side) => {
        /** @type {Map<string, Map<string, Results>>} */
        const byLabel = new Map();
        for (const name of benchmarksOf(subject)) {
          const results = side.benchmarks.get(name);
          for (const [label, own] of membersOf(results?.evals ?? [], ([key]) => buckets.labels(values.get(key) ?? [])))
            byLabel.set(
              label,
              (byLabel.get(label) ?? new Map()).set(name, { ...results, evals: new Map(own), totals: [] }),
            );
        }
        return byLabel;
      });
      return buckets.inOrder(now?.keys() ?? []).flatMap((label) => {
        const [before, after] = [was?.get(label), now?.get(label)];
        const difference = before && after && differenceOn([before, after], subject, metric);
        return difference ? { ...difference, label, title } : [];
      });
    }),
  );
  if (!slices.length) return el("p", "empty", "No eval was graded in both, so there is nothing to break down.");
  const tables = [...Map.groupBy(slices, (slice) => slice.title)].flatMap(([title, own]) => {
    const tones = own.map((slice) => toneOf(judgementOf(slice)));
    const changes = changeCells(
      own.map((slice) => slice.estimate),
      own[0]?.metric.unit ?? "",
      tones,
    );
    const rows = own.map((slice, at) => {
      const words = differenceWords(slice);
      return [
        sliceHeading(slice.label, buckets, conditions),
        el("td", "number", slice.estimate.n ? fixed(slice.estimate.n, 0) : "unpaired"),
        changes[at],
        el("td", {}, el("b", `verdict ${tones[at]}`, judgementOf(slice)), " ", el("small", {}, words.test)),
        el("td", {}, `${words.base} → ${words.next}`),
      ];
    });
    const headings = [by, "Evals", "Change", "Judgement", "Base → new"];
    return [differences.length > 1 && el("h3", {}, title), sliceTable(`${title} by ${by}`, headings, rows)];
  });
  return el(
    "section",
    "sliced",
    tables,
    el("p", "key", "Lines are 95% intervals. The p-values have Holm's correction."),
  );
}
