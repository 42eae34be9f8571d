// The board's rows, means and ranks, by the rules of query/ranking/board_table.py. Every cell's figures come from the build.

/** @typedef {[row: number, value: number, text: string, interval: string, rank: number | null, mark: string, note: string, link: string, step: number | null, labels: number]} Cell */
/** @typedef {{key: string, fullKey: string, title: string, label: string, sign: number, link: string, members: string[], opened: string, scale: string, unit: string, cells: Cell[], across?: string}} BoardColumn */
/** @typedef {[before: string, own: string, after: string]} RowName */
/** @typedef {{rows: RowName[], columns: BoardColumn[], labels: Record<string, string>[], values: [label: string, values: string[]][]}} Board */
/** @typedef {{name: RowName, cells: (Cell | undefined)[]}} Filled */
/** @typedef {Filled & {title: string, step: number | null, mean: number | null, rank: number | null}} Line */

const ROUNDING = 1e-12;

/** @param {Board} board @param {BoardColumn[]} columns @returns {Filled[]} */
export function plainRows(board, columns) {
  const byRow = columns.map(({ cells }) => new Map(cells.map((cell) => [cell[0], cell])));
  return board.rows.map((name, row) => ({ name, cells: byRow.map((column) => column.get(row)) }));
}

/** @param {Filled} row @param {boolean} isOneScale @returns {Line} */
function lineOf({ name, cells }, isOneScale) {
  const steps = [...new Set(cells.flatMap((cell) => (cell ? [cell[8]] : [])))];
  const numbered = steps.flatMap((step) => step ?? []);
  const sum = cells.reduce((total, cell) => total + (cell?.[1] ?? NaN), 0);
  const mean = isOneScale && steps.length === 1 && !Number.isNaN(sum) ? sum / cells.length : null;
  return { name, cells, title: name.join(""), step: numbered.length ? Math.max(...numbered) : null, mean, rank: null };
}

/**
 * The rows that have a cell, the best first. `rankedBy` is a column's place, or -1 for the mean.
 * @param {Filled[]} rows @param {BoardColumn[]} columns @param {number} sorted A column's place, or -1 for none.
 */
export function rankedLines(rows, columns, sorted) {
  const isOneScale = columns.length > 1 && columns.every(({ scale, sign }) => sign && scale === columns[0]?.scale);
  const lines = rows.filter(({ cells }) => cells.some(Boolean)).map((row) => lineOf(row, isOneScale));
  const hasMean = lines.some(({ mean }) => mean !== null);
  const rankedBy = sorted < 0 && hasMean ? -1 : Math.max(sorted, 0);
  const sign = columns[Math.max(rankedBy, 0)]?.sign || NaN;
  const merits = lines.map((line) => sign * ((rankedBy < 0 ? line.mean : line.cells[rankedBy]?.[1]) ?? NaN));
  lines.forEach((line, at) => {
    const own = merits[at] ?? NaN;
    line.rank = Number.isNaN(own) ? null : 1 + merits.filter((other) => other - own > ROUNDING).length;
  });
  /** @type {((line: Line) => number)[]} */
  const keys = [
    ({ rank }) => rank ?? lines.length + 1,
    ({ cells }) => -cells.filter(Boolean).length,
    ({ cells }) => cells.findIndex(Boolean),
    ({ cells }) => cells.find(Boolean)?.[4] ?? 0,
  ];
  lines.sort((a, b) => keys.reduce((order, key) => order || key(a) - key(b), 0) || (a.title < b.title ? -1 : 1));
  return { lines, hasMean, rankedBy };
}
