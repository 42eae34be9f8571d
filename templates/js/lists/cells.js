// The headings and cells that several tables have.

import { el } from "../base/dom.js";
import { duration, figure, money, quantity } from "../base/wording.js";
import { isRate, scoresOf, valuesOf } from "../data/measures.js";
import { tokensOf } from "../data/rows.js";
import { correctedMark, isCorrected } from "../facets/reviews.js";
import { attemptLink, viewLink } from "../navigation/links.js";
import { mean } from "../statistics/estimates.js";
import { evalRate, OUTCOMES, tellingTry } from "../statistics/tries.js";
import { longNameLink } from "../widgets/long_name.js";
import { MARKS, tryMarks } from "../widgets/verdicts.js";

/** @import { Metric, Row } from "../base/types.js" */
/** @import { SortValue } from "../widgets/sorting.js" */

const MOST_MARKS_IN_A_CELL = 4;

/**
 * @template Item
 * @typedef {object} Column
 * @property {string} name
 * @property {string} [className]
 * @property {(item: Item) => HTMLElement} cell
 * @property {string} [key] Its name in the URL, if it sorts.
 * @property {(item: Item) => SortValue} [value] What it sorts by.
 */

/** @param {{name: string, key?: string, className?: string}[]} columns */
export function tableHead(columns) {
  const headings = columns.map(({ name, key, className }) =>
    name
      ? el(
          "th",
          { scope: "col", class: className, "data-sort": key, title: name.length > 16 && name },
          el("span", {}, name),
        )
      : el("td"),
  );
  return el("thead", {}, el("tr", {}, headings));
}

/** It may be cut short, so it has its text as a tooltip. @param {string} text */
export function textCell(text, className = "") {
  return el("td", { class: className, title: text }, text);
}

/** @param {"td" | "th"} tag @param {string} group @param {string} id @param {string} [otherGroup] One that has the eval too. @param {string} [run] The one whose id it is. */
export function evalCell(tag, group, id, otherGroup, run) {
  const href = viewLink("eval", { group, with: otherGroup === group ? null : otherGroup, id, run });
  return el(tag, { title: id, scope: tag === "th" && "row" }, longNameLink(id, { href }));
}

/** The eval's value of `metric`, unless that is a rate; then what stands in for a verdict that it lacks. @param {Row[]} tries @param {Metric} [metric] */
export function shownScore(tries, metric) {
  const isScored = metric && !isRate(metric.name);
  const standIn = tries.every((row) => row.outcome === "ungraded") ? tries[0]?.scores[0]?.[0] : undefined;
  const values = isScored ? valuesOf(tries, metric.name) : standIn ? scoresOf(tries, standIn) : [];
  if (!values.length) return null;
  const value = mean(values);
  return { name: isScored ? metric.label : standIn, value, text: figure(value, isScored ? metric.unit : "") };
}

/** @param {Row[]} tries @param {Metric} [metric] */
export function evalValue(tries, metric) {
  return shownScore(tries, metric)?.value ?? evalRate(tries);
}

/** How many attempts had each outcome, as links to the first of each. @param {Row[]} tries */
function outcomeCounts(tries) {
  const links = OUTCOMES.map((outcome) => {
    const alike = tries.filter((row) => row.outcome === outcome);
    const label = `${alike.length} of ${tries.length} ${outcome}`;
    const attributes = { class: outcome, title: label, "aria-label": label };
    return (
      alike[0] &&
      el(
        "a",
        { ...attributes, href: attemptLink(alike[0].locator) },
        el("span", {}, MARKS[outcome]),
        String(alike.length),
      )
    );
  });
  return el("span", "counts", links);
}

/** @param {Row[]} tries @param {Metric} [metric] */
function marksCell(tries, metric) {
  const [score, telling] = [shownScore(tries, metric), tellingTry(tries)];
  if (!telling) return el("td", "faint", "not run");
  const corrected = correctedMark(tries.find(isCorrected) ?? telling);
  if (!score)
    return el("td", {}, tries.length > MOST_MARKS_IN_A_CELL ? outcomeCounts(tries) : tryMarks(tries), corrected);
  const isMixed = tries.some((row) => row.outcome !== telling.outcome);
  if (isMixed) return el("td", { title: score.name }, score.text, " ", outcomeCounts(tries), corrected);
  return el("td", { title: score.name }, tryMarks([telling]), " ", score.text, corrected);
}

/**
 * A column of each eval's attempts in one run.
 * @template {{metric?: Metric}} Item
 * @param {string} key @param {string} name @param {(item: Item) => Row[]} triesOf
 * @returns {Column<Item>}
 */
export function marksColumn(key, name, triesOf) {
  const value = (/** @type {Item} */ item) => evalValue(triesOf(item), item.metric);
  return { key, name, className: "c-marks", value, cell: (item) => marksCell(triesOf(item), item.metric) };
}

/** @type {{key: string, name: string, value: (row: Row) => number | null, text: (row: Row) => string}[]} */
export const AMOUNTS = [
  { key: "time", name: "Time", value: (row) => row.durationMs, text: (row) => duration(row.durationMs) },
  { key: "tokens", name: "Tokens", value: tokensOf, text: (row) => quantity(tokensOf(row)) },
  { key: "cost", name: "Cost", value: (row) => row.cost, text: (row) => money(row.cost, row.costIsEstimate) },
];
