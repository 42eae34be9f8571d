// Draws a choice of the board's columns as macros/board.html draws the first.

import { el } from "../base/dom.js";
import { siteLink } from "../base/site.js";
import { capitalized, figure, NOT_MEASURED, plural } from "../base/wording.js";
import { sortedBy } from "../widgets/sorting.js";
import { plainRows, rankedLines } from "./board_lines.js";
import { pivotedRows, splitColumns } from "./board_pivot.js";

/** @import { Board, BoardColumn, Cell, Line } from "./board_lines.js" */
/**
 * `shown` is how many of the columns to draw. The mean and the ranks are over all of them.
 * @typedef {{columns: BoardColumn[], shown: number, order: {key: string, sign: number} | null, rows: string | null, across: string | null}} Choice
 */

const [NAME, MEAN] = [":name", ":mean"];

/** @param {number | null} step */
function stepText(step) {
  return step === null ? "" : `step ${step.toLocaleString("en", { maximumSignificantDigits: 12 })}`;
}

/** @param {BoardColumn} column */
function titleOf({ title, across }) {
  return across === undefined ? title : `${title} · ${across}`;
}

/** @param {Line} line */
function nameCell({ name: [before, own, after], step }) {
  const shared = (/** @type {string} */ text) => text && el("span", "shared", el("span", {}, text));
  const title = el("span", "title", shared(before), own, shared(after));
  return el("th", { scope: "row" }, title, step !== null && el("small", {}, stepText(step)));
}

/** @param {Cell | undefined} cell @param {Line} line */
function figureCell(cell, line) {
  if (!cell) return el("td", "number faint", NOT_MEASURED);
  const [, , text, interval, , mark, remark, link, step] = cell;
  const note = [remark, step === line.step ? "" : stepText(step)].filter(Boolean).join(", ");
  const [sign, words] = mark === "best" ? ["★", "best"] : ["≈", "tied with the best"];
  const value = el("b", {}, mark && el("i", { role: "img", "aria-label": words }, sign), text);
  const below = [" ", el("small", {}, interval), note && " ", note && el("small", "short", note)];
  return el("td", `number ${mark}`, el("a", { href: siteLink(link) }, value, below));
}

/** @param {BoardColumn[]} columns @param {string} subject @param {string} mean Its heading, or none. */
function head(columns, subject, mean) {
  const heading = (/** @type {string} */ key, /** @type {number} */ sign, kind = "number") => ({
    scope: "col",
    class: kind,
    "data-sort": key,
    "data-sign": sign,
  });
  const meanHint = "For the rows that have every column, from one checkpoint";
  return el(
    "thead",
    {},
    el(
      "tr",
      {},
      el(
        "th",
        { scope: "col", class: "rank" },
        el("span", { "aria-hidden": "true" }, "#"),
        el("span", "unseen", "Rank"),
      ),
      el("th", heading(NAME, -1, "name"), el("span", {}, capitalized(subject))),
      mean && el("th", { ...heading(MEAN, columns[0]?.sign ?? 1), title: meanHint }, el("span", {}, mean)),
      columns.map(({ key, title, label, sign, link, members, opened, across }) =>
        el(
          "th",
          heading(key, sign),
          el(
            "a",
            { href: siteLink(link) },
            title.split(/(?<=_)/).flatMap((word) => [word, el("wbr")]),
          ),
          opened &&
            across === undefined &&
            el("a", { class: "scripted members", href: opened }, plural(members.length, "member")),
          across !== undefined && el("b", {}, across),
          el(
            "span",
            {},
            label.length > 24 ? `${label.slice(0, 23)}…` : label,
            sign < 0 && [" ", el("abbr", { title: "Lower is better" }, "↓")],
          ),
        ),
      ),
    ),
  );
}

/**
 * The table's head and body, what ranks are by, that as `--sort` has it, and the rows that have no cell in it.
 * @param {Board} board @param {Choice} choice
 */
export function boardParts(board, { columns: chosen, shown: width, order, rows, across }) {
  const columns = across ? splitColumns(board, chosen, across) : chosen;
  const subject = rows ?? "model";
  const filled = rows || across ? pivotedRows(board, columns, subject) : plainRows(board, columns);
  const sorted = columns.findIndex((each) => order && [each.key, each.fullKey, each.across].includes(order.key));
  const { lines, hasMean, rankedBy } = rankedLines(filled, columns, sorted);
  const first = chosen.slice(0, width);
  const shown = across ? splitColumns(board, first, across) : first;
  const seen = lines.filter(({ cells }) => cells.slice(0, shown.length).some(Boolean));
  const valueOf = (/** @type {Line} */ line) =>
    sorted >= 0 ? (line.cells[sorted]?.[1] ?? null) : order?.key === NAME ? line.title : line.mean;
  const isChosen = order && (sorted >= 0 || order.key === NAME || (order.key === MEAN && hasMean));
  const [unit = "", ...otherUnits] = new Set(columns.map((column) => column.unit));
  const meanText = (/** @type {Line} */ { mean }) =>
    mean === null ? NOT_MEASURED : figure(mean, otherUnits.length ? "fraction" : unit);
  const body = (isChosen ? sortedBy(seen, valueOf, order.sign) : seen).map((line) =>
    el(
      "tr",
      {},
      el("td", "rank", String(line.rank ?? "")),
      nameCell(line),
      hasMean && el("td", "number mean", meanText(line)),
      shown.map((_, at) => figureCell(line.cells[at], line)),
    ),
  );
  const mean = !hasMean ? "" : shown.length < columns.length ? `Mean of all ${columns.length}` : "Mean";
  const ranking = columns[rankedBy];
  return {
    parts: [head(shown, subject, mean), el("tbody", {}, body)],
    ranksBy: ranking ? titleOf(ranking) : "the mean",
    sort: shown[sorted]?.key,
    leftOut: plainRows(board, first).flatMap(({ cells }, row) => (cells.some(Boolean) ? [] : [row])),
  };
}
