// The board follows the URL: `column=` once for each column, `sort=`, `step=`, `rows=all`, and `rows=` and `across=`
// with labels.
// Its pack loads only when one of them asks for more than the page came with.

import { button, el, setChildren } from "../base/dom.js";
import { pageData } from "../base/site.js";
import { currentRoute, routeLink } from "../navigation/route.js";
import { navigate, urlState } from "../navigation/url_state.js";
import { loadFailure, missingPart } from "../widgets/messages.js";
import { sortOrder } from "../widgets/sorting.js";
import { loadBoard } from "./board_packs.js";
import { boardPart } from "./board_part.js";
import { columnChooser } from "./column_chooser.js";

/** @import { Panel } from "../base/types.js" */
/** @import { Board } from "./board_lines.js" */

/** @param {string[]} keys None for the page's own. */
function setColumns(keys) {
  const { params } = currentRoute();
  params.delete("column");
  for (const key of keys) params.append("column", key);
  navigate(routeLink("", {}, params).replaceAll("%3A", ":"));
}

/** @param {string} step */
function noSuchStep(step) {
  const cause = ["best", "all"].includes(step) ? `Only the terminal has step=${step}` : `No series has step ${step}`;
  return `${cause}, so each is at its last.`;
}

/** @param {string[]} steps */
function stepPicker(steps) {
  const options = steps.map((step) => el("option", { value: step }, `Step ${Number(step).toLocaleString("en")}`));
  const change = (/** @type {any} */ event) => urlState.set({ step: event.target.value || null });
  const last = el("option", { value: "" }, "Last step");
  return el("select", { "aria-label": "Checkpoint", hidden: !steps.length, change }, last, options);
}

/** @param {"rows" | "across"} name @param {string} words @param {string[]} labels */
function labelPicker(name, words, labels) {
  const options = labels.map((label) => el("option", { value: label }, `${words}: ${label}`));
  const change = (/** @type {any} */ event) => urlState.set({ [name]: event.target.value || null, sort: null });
  const usual = el("option", { value: "" }, `${words}: ${name === "rows" ? "as usual" : "benchmarks"}`);
  return el("select", { "aria-label": words, hidden: labels.length < 2, change }, usual, options);
}

/** @param {HTMLElement} section @returns {Panel} */
export function boardPanel(section) {
  /** @type {{pack: string, steps: [string, string][], stepless: string, factors: string[]}} */
  const { pack, steps, stepless, factors } = pageData().board;
  const parts = [...section.querySelectorAll(".board-part")].map(boardPart);
  const [rowsPicker, acrossPicker] = [labelPicker("rows", "Rows", factors), labelPicker("across", "Across", factors)];
  const [chooser, picker, notices] = [columnChooser(setColumns), stepPicker(steps.map(([step]) => step)), el("div")];
  const toggle = button(
    "Choose columns",
    () => {
      chooser.node.hidden = !chooser.node.hidden;
      toggle.ariaExpanded = String(!chooser.node.hidden);
      update();
    },
    { "aria-expanded": "false" },
  );
  section.querySelector(".heading")?.append(el("div", "toolbar", picker, rowsPicker, acrossPicker, toggle));
  parts[0]?.node.before(chooser.node, notices);
  const stateOf = () =>
    JSON.stringify([
      currentRoute().params.getAll("column"),
      urlState.pick(["sort", "step", "rows", "across"]),
      chooser.node.hidden,
    ]);
  let drawn = JSON.stringify([[], { sort: [], step: [], rows: [], across: [] }, true]);

  /** The labels that the URL pivots by. @param {Board} board @param {string[]} faults */
  function pivotOf(board, faults) {
    const [rows = null, across = null] = ["rows", "across"].map((name) => {
      const label = urlState.get(name);
      if (!label || new Map(board.values).has(label)) return label || null;
      if (label !== (name === "rows" ? "all" : "benchmark")) faults.push(`There is no label "${label}" to pivot by.`);
      return null;
    });
    const isTwice = across === (rows ?? "model");
    if (isTwice) faults.push(`"${across}" cannot run both down and across. Choose other rows.`);
    [rowsPicker.value, acrossPicker.value] = [rows ?? "", across ?? ""];
    return { rows, across: isTwice ? null : across };
  }

  /** @param {Board} board @param {string[]} faults */
  function draw(board, faults) {
    const membersOf = (/** @type {string} */ key) =>
      board.columns.find((each) => each.opened && `${each.key}/*` === key)?.members ?? [key];
    const asked = currentRoute().params.getAll("column").flatMap(membersOf);
    const find = (/** @type {string} */ key) => board.columns.find((each) => each.key === key || each.fullKey === key);
    const columnsOf = (/** @type {string[]} */ keys) => [...new Set(keys.flatMap((key) => find(key) ?? []))];
    const pivot = pivotOf(board, faults);
    const unknown = asked.filter((key) => !find(key)).map((key) => `There is no column "${key}" here.`);
    const focused = section.contains(document.activeElement) && document.activeElement?.id;
    setChildren(
      notices,
      [...faults, ...unknown].map((text) => missingPart("notice", text)),
    );
    const order = urlState.get("sort") === null ? null : sortOrder(urlState);
    const choices = asked.length
      ? [{ columns: columnsOf(asked), shown: Infinity }]
      : parts.map(({ keys, width }) => ({ columns: columnsOf(keys), shown: width }));
    const rowsOf = choices.map(({ columns }) => new Set(columns.flatMap(({ cells }) => cells.map(([row]) => row))));
    for (const [at, part] of parts.entries()) {
      const choice = choices[at];
      part.node.toggleAttribute("hidden", !choice);
      if (!choice) part.node.querySelector("table")?.replaceChildren();
      const isOwn = (/** @type {number} */ row) => rowsOf[at]?.has(row) || (!at && !rowsOf.some((it) => it.has(row)));
      if (choice)
        part.draw(board, { ...choice, order, ...pivot }, isOwn, asked.length ? board.columns : choice.columns);
    }
    section.querySelector(".more-tables")?.toggleAttribute("hidden", asked.length > 0);
    chooser.show(board.columns, choices[0]?.columns.slice(0, choices[0].shown) ?? []);
    if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  }

  async function update() {
    const state = stateOf();
    if (state === drawn) return;
    drawn = state;
    const step = urlState.get("step");
    const [known = "", stepPack] = steps.find(([each]) => step && Number(each) === Number(step)) ?? [];
    picker.value = known;
    try {
      const board = await loadBoard(pack, stepPack ? [stepless, stepPack] : []);
      if (state === drawn) draw(board, step && !known ? [noSuchStep(step)] : []);
    } catch (error) {
      setChildren(notices, loadFailure(error));
    }
  }
  return { node: section, update };
}
