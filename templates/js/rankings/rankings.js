// The scripted parts of the pages that rank and draw.

import { boardPanel } from "./board.js";
import { wireChart } from "./charts.js";
import { movedGroups } from "./moved_groups.js";

/** @import { Panel } from "../base/types.js" */

/** @returns {Panel[]} */
export function wireRankings() {
  const charts = [...document.querySelectorAll("figure")].filter((each) => each.matches(".chart")).flatMap(wireChart);
  const [board, list] = [document.getElementById("board"), document.getElementById("benchmarks")];
  return [...charts, ...(list ? [movedGroups(list)] : []), ...(board ? [boardPanel(board)] : [])];
}
