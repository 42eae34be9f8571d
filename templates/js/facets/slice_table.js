// What all tables of slices share.

import { el, scroller } from "../base/dom.js";
import { urlState } from "../navigation/url_state.js";
import { longNameLink } from "../widgets/long_name.js";
import { conditionText } from "./conditions.js";

/** @import { Buckets } from "./buckets.js" */
/** @import { Condition } from "./conditions.js" */

export const MOST_SLICES = 500;

/** The items under each of their labels. @template Item @param {Iterable<Item>} items @param {(item: Item) => string[]} labelsOf */
export function membersOf(items, labelsOf) {
  /** @type {Map<string, Item[]>} */
  const members = new Map();
  for (const item of items) {
    for (const label of labelsOf(item)) members.get(label)?.push(item) ?? members.set(label, [item]);
  }
  return members;
}

/** A value, as a link that narrows the view to it. @param {string} label @param {Buckets} buckets @param {Condition[]} conditions */
export function sliceHeading(label, buckets, conditions) {
  const own = buckets.condition(label);
  const others = conditions.filter(({ field, sign }) => field !== own.field || sign !== "=");
  const link = urlState.anchor({ where: [...others, own].map(conditionText), by: null });
  return el("th", { scope: "row", title: label }, longNameLink(label, link));
}

/** @param {string} label @param {string[]} headings @param {(HTMLElement | false | undefined)[][]} rows */
export function sliceTable(label, headings, rows) {
  const heading = (/** @type {string} */ name) =>
    name && el("th", { scope: "col", class: name === "Evals" && "number" }, name);
  const head = el("thead", {}, el("tr", {}, headings.map(heading)));
  return scroller(
    label,
    el(
      "table",
      "slices",
      head,
      el(
        "tbody",
        {},
        rows.map((cells) => el("tr", {}, cells)),
      ),
    ),
  );
}

/** @param {string} field */
export function tooManySlices(field) {
  return el(
    "p",
    "notice",
    `${field} makes more than ${MOST_SLICES} slices here. Narrow the view, or use the terminal.`,
  );
}
