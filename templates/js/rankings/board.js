// The board follows the URL: `column=` once for each column, `sort=`, `step=` and `rows=all`.
// Its pack loads only when one of them asks for more than the page came with.

import { button, el, setChildren } from "../base/dom.js";
import { pageData } from "../base/site.js";
import { fixed, plural } from "../base/wording.js";
import { loadPack } from "../data/packs.js";
import { currentRoute, routeLink } from "../navigation/route.js";
import { navigate, urlState } from "../navigation/url_state.js";
import { loadFailure, missingPart } from "../widgets/messages.js";
import { sortOrder } from "../widgets/sorting.js";
import { boardParts } from "./board_table.js";
import { columnChooser } from "./column_chooser.js";

/** @import { Panel } from "../base/types.js" */
/** @import { Board } from "./board_table.js" */

/** @param {string[]} keys None for the page's own. */
function setColumns(keys) {
  const { params } = currentRoute();
  params.delete("column");
  for (const key of keys) params.append("column", key);
  navigate(routeLink("", {}, params).replaceAll("%3A", ":"));
}

/** A first click puts the best first. @param {HTMLTableElement} table */
function wireHeadings(table) {
  const { key, sign } = sortOrder(urlState);
  for (const heading of table.querySelectorAll("th")) {
    const [own, label] = [heading.dataset.sort, heading.lastElementChild];
    if (own === undefined || !label) continue;
    const isSorted = urlState.get("sort") !== null && own === key;
    const isDescending = isSorted ? sign > 0 : Number(heading.dataset.sign ?? -1) >= 0;
    const click = () => urlState.set({ sort: (isDescending ? "-" : "") + own });
    heading.ariaSort = !isSorted ? null : sign < 0 ? "descending" : "ascending";
    heading.append(el("button", { type: "button", id: `sort-${own}`, click }, label));
  }
}

/** @param {string[]} steps */
function stepPicker(steps) {
  const options = steps.map((step) => el("option", { value: step }, `Step ${Number(step).toLocaleString("en")}`));
  const change = (/** @type {any} */ event) => urlState.set({ step: event.target.value || null });
  const last = el("option", { value: "" }, "Last step");
  return el("select", { "aria-label": "Checkpoint", hidden: !steps.length, change }, last, options);
}

/** @param {HTMLElement} section @returns {Panel} */
export function boardPanel(section) {
  /** @type {{pack: string, steps: [string, string][]}} */
  const { pack, steps } = pageData().board;
  const table = /** @type {HTMLTableElement} */ (section.querySelector("table"));
  const firstKeys = [...table.querySelectorAll("th[data-column]")].map((each) => each.getAttribute("data-sort") ?? "");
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
  section.querySelector(".heading")?.append(el("div", "toolbar", picker, toggle));
  table.parentElement?.before(chooser.node, notices);
  wireHeadings(table);
  const stateOf = () =>
    JSON.stringify([
      currentRoute().params.getAll("column"),
      urlState.pick(["sort", "step", "rows"]),
      chooser.node.hidden,
    ]);
  let drawn = JSON.stringify([[], { sort: [], step: [], rows: [] }, true]);

  /** @param {Board} board @param {string[]} faults */
  function draw(board, faults) {
    const asked = currentRoute().params.getAll("column");
    const find = (/** @type {string} */ key) => board.columns.find((each) => each.key === key || each.fullKey === key);
    const columns = [...new Set((asked.length ? asked : firstKeys).flatMap((key) => find(key) ?? []))];
    const unknown = asked.filter((key) => !find(key)).map((key) => `There is no column "${key}" here.`);
    const focused = section.contains(document.activeElement) && document.activeElement?.id;
    setChildren(
      notices,
      [...faults, ...unknown].map((text) => missingPart("notice", text)),
    );
    const { parts, ranksBy } = boardParts(board, columns, urlState.get("sort") === null ? null : sortOrder(urlState));
    setChildren(table, parts);
    section.querySelector("#board-ranks")?.replaceChildren(ranksBy);
    wireHeadings(table);
    chooser.show(board.columns, columns);
    const [shown, all] = [columns, board.columns].map((some) => new Set(some.map(({ link }) => link)).size);
    const count = section.querySelector("#board-count");
    if (count) count.textContent = shown === all ? "" : `${fixed(shown ?? 0, 0)} of ${plural(all ?? 0, "benchmark")}`;
    section.querySelector("#board-rest")?.remove();
    if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  }

  async function update() {
    const state = stateOf();
    if (state === drawn) return;
    drawn = state;
    const step = urlState.get("step");
    const [known = "", stepPack = pack] = steps.find(([each]) => step && Number(each) === Number(step)) ?? [];
    picker.value = known;
    try {
      const board = await loadPack(stepPack);
      if (state === drawn) draw(board, step && !known ? [`No series has step ${step}, so each is at its last.`] : []);
    } catch (error) {
      setChildren(notices, loadFailure(error));
    }
  }
  return { node: section, update };
}
