// The matrix's columns and filter for how hard an eval is, and whether it looks wrong.

import { el } from "../base/dom.js";
import { fixed } from "../base/wording.js";
import { ANSWER, withGlimpse } from "../data/glimpses.js";
import { attemptLink } from "../navigation/links.js";
import { urlState } from "../navigation/url_state.js";

/** @import { EvalLine } from "../statistics/difficulty.js" */
/** @import { Column } from "./cells.js" */

/** @type {[string, string, (line: EvalLine) => boolean][]} */
const KINDS = [
  ["", "All evals", () => true],
  ["failed", "All fail", (line) => line.graded > 0 && !line.passed],
  ["passed", "All pass", (line) => line.rate === 1],
  ["suspects", "Suspects", (line) => line.suspicion !== null],
];

/** @type {Column<EvalLine>} */
export const PASSED = {
  key: "/passed",
  name: "Passed",
  className: "c-count",
  value: (line) => line.rate,
  cell: ({ passed, graded }) => el("td", "c-count", graded ? `${passed} of ${graded}` : ""),
};

/** @type {Column<EvalLine>} */
export const SUSPECT = {
  key: "/suspect",
  name: "Suspect",
  value: (line) => line.evidence.length || null,
  className: "c-suspect",
  cell({ suspicion, evidence }) {
    if (!evidence[0]) return el("td");
    const words =
      suspicion === "weaker-pass"
        ? [`${evidence.length} weaker pass, the stronger fail`]
        : [`${evidence.length} gave one wrong answer `, withGlimpse(el("span", "faint"), evidence[0], ANSWER)];
    return el("td", {}, el("a", { href: attemptLink(evidence[0].locator) }, words));
  },
};

/** @param {EvalLine[]} lines */
export function kindControl(lines) {
  const chosen = () => KINDS.find(([name]) => name === urlState.get("only"));
  const options = KINDS.map(([name, label, holds]) =>
    el("option", { value: name }, `${label} (${fixed(lines.filter(holds).length, 0)})`),
  );
  /** @type {HTMLSelectElement} */
  const node = el(
    "select",
    { "aria-label": "Which evals", change: () => urlState.set({ only: node.value || null }) },
    options,
  );
  return {
    node,
    keeps: (/** @type {EvalLine} */ line) => chosen()?.[2](line) ?? true,
    update: () => (node.value = chosen()?.[0] ?? ""),
  };
}
