// Adds, removes and orders the board's columns.

import { button, el, setChildren } from "../base/dom.js";
import { wordMatcher } from "../widgets/controls.js";

/** @import { BoardColumn } from "./board_lines.js" */

const MOST_OFFERED = 300;

/** @param {BoardColumn} column */
function nameOf({ title, label }) {
  return `${title}: ${label}`;
}

/** @param {(keys: string[]) => void} choose With no keys for the page's own columns. */
export function columnChooser(choose) {
  /** @type {BoardColumn[]} */
  let all = [];
  let chosen = all;
  const set = (/** @type {BoardColumn[]} */ columns) => choose(columns.map(({ key }) => key));
  const search = el("input", {
    type: "search",
    placeholder: "Find a column",
    "aria-label": "Find a column",
    input: offer,
  });
  const [list, offered] = [el("ol", { class: "chips", "aria-label": "Columns" }), el("div", "chips offered")];
  const headlines = button("All benchmarks", () => {
    const members = new Set(all.flatMap((each) => each.members));
    set(all.filter(({ key, fullKey }) => key !== fullKey && !members.has(key)));
  });
  const toolbar = el(
    "div",
    "toolbar",
    search,
    headlines,
    button("Reset", () => choose([])),
  );

  function offer() {
    const matches = wordMatcher(search.value);
    const found = all.filter(
      (each) => !chosen.includes(each) && matches(`${nameOf(each)} ${each.fullKey}`.toLowerCase()),
    );
    const add = (/** @type {BoardColumn} */ column) =>
      button(`+ ${nameOf(column)}`, () => {
        search.focus({ preventScroll: true });
        set([...chosen, column]);
      });
    const rest = found.length > MOST_OFFERED ? "Type to find the others." : found.length ? "" : "Nothing to add.";
    setChildren(offered, found.slice(0, MOST_OFFERED).map(add), el("span", "faint", rest));
  }

  /** @param {BoardColumn} column @param {number} at */
  function chip(column, at) {
    const [name, others] = [nameOf(column), chosen.filter((each) => each !== column)];
    /** @param {string} sign @param {string} label @param {BoardColumn[]} then @param {boolean} disabled */
    const control = (sign, label, then, disabled) =>
      button(sign, () => set(then), {
        class: "quiet",
        id: `${sign}${column.key}`,
        "aria-label": label,
        title: label,
        disabled,
      });
    const movedTo = (/** @type {number} */ place) => [...others.slice(0, place), column, ...others.slice(place)];
    return el(
      "li",
      {},
      name,
      control("‹", `Move ${name} left`, movedTo(at - 1), at === 0),
      control("›", `Move ${name} right`, movedTo(at + 1), at === others.length),
      control("×", `Remove ${name}`, others, !others.length),
    );
  }

  return {
    node: el("div", { class: "chooser", hidden: true }, list, toolbar, offered),
    /** @param {BoardColumn[]} available @param {BoardColumn[]} shown */
    show(available, shown) {
      [all, chosen] = [available, shown];
      setChildren(list, chosen.map(chip));
      offer();
    },
  };
}
