// `by=` for a field of the outcome: how many attempts and failures have each value.

import { el } from "../base/dom.js";
import { fixed } from "../base/wording.js";
import { bucketsOf } from "./buckets.js";
import { countOf } from "./outcomes.js";
import { membersOf, MOST_SLICES, sliceHeading, sliceTable, tooManySlices } from "./slice_table.js";
import { readerOf } from "./vocabulary.js";

/** @import { Row } from "../base/types.js" */
/** @import { Condition } from "./conditions.js" */

/**
 * The values with the most failures first, but ranges in their order. Passes without the field are left out.
 * @param {{name: string, rows: Row[]}[]} sides @param {string} by @param {Condition[]} conditions @param {string} why
 */
export function valueCounts(sides, by, conditions, why) {
  const read = readerOf(by);
  const buckets = bucketsOf(
    by,
    sides.flatMap(({ rows }) => rows.map(read)),
  );
  const labelsOf = (/** @type {Row} */ row) =>
    read(row).length || row.outcome !== "passed" ? buckets.labels(read(row)) : [];
  const members = sides.map(({ rows }) => membersOf(rows, labelsOf));
  const labels = buckets.inOrder(new Set(members.flatMap((each) => [...each.keys()])));
  if (labels.length > MOST_SLICES) return tooManySlices(by);
  const lines = labels.map((label) => {
    const counts = members.map((each) => countOf(each.get(label) ?? []));
    return { label, counts, total: counts.reduce((sum, { failures }) => sum + failures, 0) };
  });
  if (!buckets.isRanged) lines.sort((a, b) => b.total - a.total);
  const hasOthers = lines.some(({ counts }) => counts.some((each) => each.attempts > each.failures));
  const rows = lines.map(({ label, counts }) => [
    sliceHeading(label, buckets, conditions),
    ...counts.map(({ attempts, failures }) =>
      el("td", {}, el("b", {}, fixed(failures, 0)), hasOthers && el("small", {}, ` of ${fixed(attempts, 0)}`)),
    ),
  ]);
  const headings = [by, ...sides.map(({ name }) => (sides.length > 1 ? `${name} failures` : "Failures"))];
  const key = el("p", "key", `${why}, so there are counts of attempts, and no rate or test.`);
  return el("section", "sliced", sliceTable(`Failures by ${by}`, headings, rows), key);
}
