// One of the board's tables, with what is said below it.

import { el, setChildren } from "../base/dom.js";
import { fixed, plural } from "../base/wording.js";
import { urlState } from "../navigation/url_state.js";
import { blockButton, option } from "../widgets/block_button.js";
import { sortOrder } from "../widgets/sorting.js";
import { boardParts } from "./board_table.js";

/** @import { Board, BoardColumn } from "./board_lines.js" */
/** @import { Choice } from "./board_table.js" */

/** A first click puts the best first. @param {HTMLTableElement} table @param {number} place */
function wireHeadings(table, place) {
  const { key, sign } = sortOrder(urlState);
  for (const heading of table.querySelectorAll("th")) {
    const [own, label] = [heading.dataset.sort, heading.lastElementChild];
    if (own === undefined || !label) continue;
    const isSorted = urlState.get("sort") !== null && own === key;
    const isDescending = isSorted ? sign > 0 : Number(heading.dataset.sign ?? -1) >= 0;
    const click = () => urlState.set({ sort: (isDescending ? "-" : "") + own });
    heading.ariaSort = !isSorted ? null : sign < 0 ? "descending" : "ascending";
    heading.append(el("button", { type: "button", id: `sort${place || ""}-${own}`, click }, label));
  }
}

/** @param {Element} node @param {number} place */
export function boardPart(node, place) {
  const table = /** @type {HTMLTableElement} */ (node.querySelector("table"));
  /** @type {string[]} */
  const keys = JSON.parse(table.dataset.keys ?? "[]");
  const width = table.querySelectorAll("th[data-column]").length;
  let options = option("--column", ...keys.slice(0, width));

  /** @param {Board} board @param {Choice} choice @param {(row: number) => boolean} isOwn @param {BoardColumn[]} all */
  function draw(board, choice, isOwn, all) {
    const { parts, ranksBy, sort, leftOut } = boardParts(board, choice);
    const visible = choice.columns.slice(0, choice.shown);
    setChildren(table, parts);
    wireHeadings(table, place);
    const [shown = 0, count = 0] = [visible, all].map((some) => new Set(some.map(({ link }) => link)).size);
    const share = shown === count ? "" : `${fixed(shown, 0)} of ${plural(count, "benchmark")}`;
    node.querySelector(".board-ranks")?.replaceChildren(`Ranks are by ${ranksBy}.`);
    node.querySelector(".board-count")?.replaceChildren(share);
    node.querySelector(".board-rest")?.remove();
    const titles = leftOut.filter(isOwn).map((row) => board.rows[row]?.join(""));
    const note = node.querySelector(".board-left-out");
    note?.toggleAttribute("hidden", !titles.length);
    note?.firstElementChild?.replaceChildren(`${plural(titles.length, "row")} without a figure in these columns`);
    note?.lastElementChild?.replaceChildren(titles.sort().join(", "));
    options = [
      ...option("--column", ...visible.map(({ key }) => key)),
      ...option("--sort", sort),
      ...option("--rows", choice.rows),
      ...option("--across", choice.across),
    ];
  }

  wireHeadings(table, place);
  node
    .querySelector(".key")
    ?.append(blockButton(() => ["board", ...options, ...option("--step", urlState.get("step"))]));
  return { node, keys, width, draw };
}
