// `by=`: a measure for each value of a field, as `evalpress show --by` gives it.

import { el } from "../base/dom.js";
import { capitalized, fixed } from "../base/wording.js";
import { differenceFrom, estimateOf, evalMeans } from "../statistics/samples.js";
import { longName } from "../widgets/long_name.js";
import { bucketsOf } from "./buckets.js";
import { valueCounts } from "./counts.js";
import { changeCells, measureCells } from "./figure_cells.js";
import { membersOf, MOST_SLICES, sliceHeading, sliceTable, tooManySlices } from "./slice_table.js";
import { readerOf } from "./vocabulary.js";

/** @import { Estimate, Metric, Row } from "../base/types.js" */
/** @import { Slicing } from "./facet_bar.js" */

/** @typedef {{name: string, rows: Row[]}} Contender One experiment's attempts on one benchmark. */
/** @typedef {{title: string, metric: Metric, contenders: Contender[]}} Contest */

const MOST_COMPARED = 100;

/** @param {Contender} contender @param {Metric} metric @param {(row: Row) => string[]} labelsOf */
function slicesOf({ name, rows }, metric, labelsOf) {
  const members = membersOf(rows, labelsOf);
  const restOf = restMeans(rows, metric);
  return [...members].map(([label, own]) => {
    const measure = estimateOf(evalMeans(own, metric), metric);
    const rest = measure && members.size <= MOST_COMPARED ? estimateOf(restOf(own), metric) : null;
    const evals = own.filter((row, at) => row.id !== own[at - 1]?.id).length;
    return { label, name, evals, measure, fromRest: measure && rest && differenceFrom(measure, rest) };
  });
}

/** Gives the evals' means without a slice's rows. Only the evals that it touches are worked out again. @param {Row[]} rows @param {Metric} metric */
function restMeans(rows, metric) {
  const evals = [...Map.groupBy(rows, (row) => row.id).values()].map((tries) => ({
    tries,
    means: evalMeans(tries, metric),
  }));
  return (/** @type {Row[]} */ own) => {
    let next = 0;
    const isOthers = (/** @type {Row} */ row) => row !== own[next] || !++next;
    const found = [];
    for (const { tries, means } of evals) {
      const [value] = tries[0]?.id === own[next]?.id ? evalMeans(tries.filter(isOthers), metric) : means;
      if (value !== undefined) found.push(value);
    }
    return found;
  };
}

/** Colour is for a difference whose interval leaves out zero. @param {Estimate | null} change @param {number} sign */
function toneOfChange(change, sign) {
  const side = (change?.low ?? 0) > 0 ? sign : (change?.high ?? 0) < 0 ? -sign : 0;
  return side > 0 ? "passed" : side < 0 ? "failed" : "";
}

/** @param {Contest[]} contests Of the attempts that the conditions keep. @param {Slicing} slicing */
export function breakdown(contests, { by, conditions, isOfOutcome }) {
  if (!by) return null;
  const read = readerOf(by);
  const lists = contests.flatMap(({ contenders }) => contenders.flatMap(({ rows }) => rows.map(read)));
  if (!lists.length) return el("p", "empty", "There is nothing to break down.");
  if (isOfOutcome(by) || conditions.some(({ field }) => isOfOutcome(field))) {
    const byName = Map.groupBy(
      contests.flatMap(({ contenders }) => contenders),
      ({ name }) => name,
    );
    const sides = [...byName].map(([name, own]) => ({ name, rows: own.flatMap(({ rows }) => rows) }));
    return valueCounts(sides, by, conditions, "These attempts are told apart by how they went");
  }
  const buckets = bucketsOf(by, lists);
  const labels = buckets.inOrder(new Set(lists.flatMap(buckets.labels)));
  if (labels.length > MOST_SLICES) return tooManySlices(by);
  // Benchmarks with the same measure share a table, and so a scale.
  const alike = [
    ...Map.groupBy(contests, ({ metric }) => JSON.stringify([metric.name, metric.unit, metric.sign])).values(),
  ];
  const tables = alike.flatMap((some) => {
    const { metric } = /** @type {Contest} */ (some[0]);
    const slices = some.flatMap(({ title, contenders }) => {
      const found = contenders.flatMap((each) => slicesOf(each, metric, (row) => buckets.labels(read(row))));
      const byLabel = Map.groupBy(found, (slice) => slice.label);
      return labels.flatMap((label) => byLabel.get(label) ?? []).map((slice) => ({ ...slice, title }));
    });
    const measures = measureCells(
      slices.map((slice) => slice.measure),
      metric.unit,
    );
    const fromRest = slices.map((slice) => slice.fromRest);
    const changes = changeCells(
      fromRest,
      metric.unit,
      fromRest.map((each) => toneOfChange(each, metric.sign)),
    );
    const [areSeveral, hasTitles] = [some.some(({ contenders }) => contenders.length > 1), contests.length > 1];
    const repeated = (/** @type {string} */ text) => el("th", { scope: "row" }, el("span", "unseen", text));
    const rows = slices.map(({ title, label, name, evals }, at) => [
      hasTitles &&
        (slices[at - 1]?.title === title
          ? repeated(title)
          : el("th", { scope: "row", class: "first", title }, longName(title))),
      slices[at - 1]?.title === title && slices[at - 1]?.label === label
        ? repeated(label)
        : sliceHeading(label, buckets, conditions),
      areSeveral && el("td", { class: "name", title: name }, longName(name)),
      el("td", "number", fixed(evals, 0)),
      measures[at],
      changes[at],
    ]);
    const headings = [
      hasTitles ? "Benchmark" : "",
      by,
      areSeveral ? "Experiment" : "",
      "Evals",
      capitalized(metric.label),
      "Against the rest",
    ];
    return rows.length ? sliceTable(`${some.length > 1 ? metric.label : some[0]?.title} by ${by}`, headings, rows) : [];
  });
  const key = "Lines are 95% intervals. Each value is set against the same experiment's other attempts.";
  return el("section", "sliced", tables, el("p", "key", key));
}
