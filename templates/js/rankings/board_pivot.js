// The board's cells arranged by labels, by the rules of query/ranking/pivots.py.

/** @import { Board, BoardColumn, Cell, Filled } from "./board_lines.js" */

const NO_VALUE = "(none)";

/** @param {Board} board @param {Cell} cell @param {string} label */
function valueOf(board, cell, label) {
  const labels = board.labels[cell[9]] ?? {};
  if (Object.hasOwn(labels, label)) return labels[label] ?? NO_VALUE;
  const [, values = []] = board.values.find(([name]) => name === label) ?? [];
  return (values.length === 1 && values[0]) || NO_VALUE; // The cells leave out a label that all share.
}

/** Each column once for each of the label's values that it has. @param {Board} board @param {BoardColumn[]} columns @param {string} label */
export function splitColumns(board, columns, label) {
  const values = new Map(board.values).get(label) ?? [];
  const split = columns.flatMap((column) =>
    values.map((across) => ({
      ...column,
      key: `${column.key}@${across}`,
      fullKey: `${column.fullKey}@${across}`,
      across,
      cells: column.cells.filter((cell) => valueOf(board, cell, label) === across),
    })),
  );
  return split.filter(({ cells }) => cells.length);
}

/**
 * Experiments that would share a cell are never averaged: their row is split.
 * So is a row that would take one benchmark from one model and the next from another.
 * @param {Board} board @param {BoardColumn[]} columns @param {string} label @returns {Filled[]}
 */
export function pivotedRows(board, columns, label) {
  const all = columns.flatMap(({ cells }, column) => cells.map((cell) => ({ cell, column })));
  /** @type {((cell: Cell) => string)[]} */
  const details = board.values.map(
    ([name]) =>
      (cell) =>
        `${name}=${valueOf(board, cell, name)}`,
  );
  /** @type {Map<string, Filled>} */
  const rows = new Map();
  for (const value of new Set(all.map(({ cell }) => valueOf(board, cell, label)))) {
    let own = all
      .filter(({ cell }) => valueOf(board, cell, label) === value)
      .map((each) => ({ ...each, title: value }));
    const places = (/** @type {typeof own} */ some) => new Set(some.map((each) => `${each.column} ${each.title}`)).size;
    const sideOf = (/** @type {{column: number}} */ { column }) => columns[column]?.across;
    const modelOf = (/** @type {{cell: Cell}} */ { cell }) => `model=${valueOf(board, cell, "model")}`;
    if (new Set(own.map((each) => `${sideOf(each)}\n${modelOf(each)}`)).size > new Set(own.map(sideOf)).size) {
      own = own.map((each) => ({ ...each, title: `${value} · ${modelOf(each)}` }));
    }
    const rowTitle = (/** @type {Cell} */ cell) => {
      const title = board.rows[cell[0]]?.join("") ?? "";
      return title.startsWith(`${value} · `) ? title.slice(`${value} · `.length) : title;
    };
    for (const detail of [...details, rowTitle]) {
      const finer = own.map((each) => {
        const words = detail(each.cell);
        return words === value ? each : { ...each, title: `${each.title} · ${words}` };
      });
      if (places(finer) > places(own)) own = finer;
    }
    for (const { title, column, cell } of own) {
      const row = rows.get(title) ?? { name: ["", title, ""], cells: columns.map(() => undefined) };
      row.cells[column] = cell;
      rows.set(title, row);
    }
  }
  return [...rows.values()];
}
