// An expected and an actual value side by side. At first it shows what differs, and of the rest what fits.

import { button, el } from "../base/dom.js";
import { fixed } from "../base/wording.js";
import { compactText, partsOf, stretchesOf } from "./differences.js";

/** @import { Json } from "../base/types.js" */
/** @import { Part, Stretch } from "./differences.js" */

const MOST_ROWS = 8;
const KEPT_OF_THE_SAME = 30;
const KEPT_OF_A_DIFFERENCE = 110;
const MOST_STRETCHES = 13;

/** @param {Json} expected @param {Json} actual @returns {HTMLElement} */
export function differenceTable(expected, actual, isWhole = false) {
  const parts = partsOf(expected, actual);
  const first = new Set(parts.toSorted((a, b) => Number(a.isSame) - Number(b.isSame)).slice(0, MOST_ROWS));
  const shown = isWhole ? parts : parts.filter((part) => first.has(part));
  let isCut = shown.length < parts.length;

  /** @param {Stretch[]} stretches @param {"del" | "ins"} tag */
  const marked = (stretches, tag) => {
    const fitting = isWhole ? stretches : fitted(stretches);
    isCut ||= fitting.some((stretch, at) => stretch.text !== stretches[at]?.text);
    return fitting.map(({ text, differs }) => (differs ? el(tag, {}, text) : text));
  };
  const row = (/** @type {Part} */ { path, expected, actual, isSame }) => {
    const [ours, theirs] = [textOf(expected, actual), textOf(actual, expected)];
    const cells = stretchesOf(ours, isSame ? ours : theirs).map((stretches, side) =>
      el("td", {}, stretches.length ? marked(stretches, side ? "ins" : "del") : el("i", "faint", "none")),
    );
    return el("tr", isSame ? "same" : {}, el("th", { scope: "row" }, path.join(" › ")), cells);
  };
  const head = el(
    "tr",
    {},
    ["Part", "Expected", "Actual"].map((name) => el("th", { scope: "col" }, name)),
  );
  const table = el("table", {}, el("thead", {}, head), el("tbody", {}, shown.map(row)));
  const hidden = parts.filter((part) => !part.isSame && !first.has(part)).length;
  const showAll = () => {
    const whole = differenceTable(expected, actual, true);
    node.replaceWith(whole);
    whole.focus({ preventScroll: true });
  };
  const gap = el(
    "div",
    "gap",
    button("Show all", showAll, { class: "link" }),
    hidden && `${fixed(hidden, 0)} more differ`,
  );
  const node = el("div", { class: "differences", tabindex: -1 }, table, isCut && gap);
  return node;
}

/** Text has quotes only where it could be taken for the other side's kind of value. @param {Json} value @param {Json} other */
function textOf(value, other) {
  const isBare =
    typeof value === "string" && value && value === value.trim() && (other === undefined || typeof other === "string");
  return value === undefined ? "" : isBare ? value : compactText(value);
}

/** @param {Stretch[]} stretches */
function fitted(stretches) {
  const first = stretches.slice(0, MOST_STRETCHES).map(({ text, differs }) => {
    const [kept, characters] = [differs ? KEPT_OF_A_DIFFERENCE : KEPT_OF_THE_SAME, [...text]];
    const isLong = characters.length > 2 * kept + 20;
    return {
      text: isLong ? `${characters.slice(0, kept).join("")} … ${characters.slice(-kept).join("")}` : text,
      differs,
    };
  });
  return stretches.length > MOST_STRETCHES ? [...first, { text: " …", differs: false }] : first;
}
