// Loads the board at a step, from the packs of site_builder/pages/rankings/board_packs.py.

import { figure } from "../base/wording.js";
import { loadPack } from "../data/packs.js";

/** @import { Board, Cell } from "./board_lines.js" */

/** @param {string} last The pack with the columns. @param {string[]} ofStep None for the last step. A later one's columns replace an earlier one's. @returns {Promise<Board>} */
export async function loadBoard(last, ofStep) {
  const [head, ...others] = await Promise.all([last, ...ofStep].map(loadPack));
  /** @type {Board} */
  const board = { ...head, columns: [...head.columns], labels: [] };
  for (const { owners, cells } of others.length ? others : [head]) {
    const firstLabels = board.labels.length;
    for (const owner of owners) board.labels.push(owner[3]);
    for (const [column, places, whose = [], values, intervals, ranks, marks, notes, fragments] of cells) {
      /** @param {number} owner @param {number} at @returns {Cell} */
      const cell = (owner, at) => {
        const [row, page, step] = owners[owner];
        const [text, link] = [figure(values[at], head.columns[column].unit, places), page + fragments[at]];
        return [row, values[at], text, intervals[at], ranks[at], marks[at], notes[at], link, step, firstLabels + owner];
      };
      board.columns[column] = { ...head.columns[column], cells: whose.map(cell) };
    }
  }
  return board;
}
