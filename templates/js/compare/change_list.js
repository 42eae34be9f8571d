// The evals whose result differs between two runs.

import { el } from "../base/dom.js";
import { fixed } from "../base/wording.js";
import { evalCell, marksColumn, textCell } from "../lists/cells.js";
import { csvButton } from "../lists/csv.js";
import { lazyTable } from "../lists/lazy_table.js";
import { sideLink } from "../navigation/links.js";
import { urlState } from "../navigation/url_state.js";
import { evalRate, tellingTry } from "../statistics/tries.js";
import { searchControl, wordMatcher } from "../widgets/controls.js";
import { listedChanges, movedScores } from "./eval_changes.js";

/** @import { Panel, Row } from "../base/types.js" */
/** @import { Column } from "../lists/cells.js" */
/** @import { Pair } from "./pair.js" */

/** @type {Record<string, string>} */
const CHANGE_NAMES = {
  got_worse: "Got worse",
  got_better: "Got better",
  moved: "Changed",
  new_failures: "Always passed before, always fail now",
  broke: "Broke",
  flipping: "Broke, but flip anyway",
  fixed: "Fixed",
  worsened: "Passed less often",
  improved: "Passed more often",
  now_errored: "Failed before, errored now",
  now_failed: "Errored before, failed now",
  added: "New",
  missing: "Missing",
  not_graded: "Not graded in both",
  other: "Same rate, other scores or tries",
};

/** @param {Pair} pair @param {Map<string, Row[]>} history @returns {Panel} */
export function changeList(pair, history) {
  const { before, after } = pair;
  const changes = listedChanges(pair, history);
  const kinds = Object.keys(CHANGE_NAMES).filter((kind) => changes[kind]?.length);
  const [first] = kinds;
  const which = pair.unpaired.length ? "Every paired eval" : "Every eval";
  if (!first) return { node: el("p", "empty", `${which} has the same result in both.`) };
  const chips = kinds.map((kind) =>
    el(
      "button",
      { type: "button", click: () => urlState.set({ show: kind }) },
      `${CHANGE_NAMES[kind]} `,
      el("span", "faint", fixed(changes[kind]?.length ?? 0, 0)),
    ),
  );
  /** @param {string} id */
  const changeOf = (id, isOther = false) => {
    const [was, now] = [before.get(id) ?? [], after.get(id) ?? []];
    const metric = pair.metricOfEval.get(id);
    const isWorse = (evalRate(now) ?? 0) <= (evalRate(was) ?? 0);
    const [left, right] = [tellingTry(was, !isWorse), tellingTry(now, isWorse)];
    const beside = left && right && sideLink(left.locator, right.locator);
    return {
      id,
      was,
      now,
      beside,
      metric,
      reason: (isOther && movedScores(was, now)) || right?.reason || left?.reason || "",
    };
  };
  /** @type {Column<ReturnType<typeof changeOf>>[]} */
  const columns = [
    {
      key: "eval",
      name: "Eval",
      className: "c-eval",
      value: ({ id }) => id,
      cell: ({ id, was, now }) =>
        evalCell(
          "td",
          (now.length ? pair.next : pair.base).group,
          (now[0] ?? was[0])?.id ?? id,
          was.length ? pair.base.group : undefined,
          (now[0] ?? was[0])?.source.key,
        ),
    },
    marksColumn("base", "Base", ({ was }) => was),
    marksColumn("new", "New", ({ now }) => now),
    { key: "reason", name: "Reason", value: ({ reason }) => reason, cell: ({ reason }) => textCell(reason) },
    {
      name: "Attempts",
      className: "c-verdict",
      cell: ({ beside }) => el("td", {}, beside && el("a", { href: beside }, "Side by side")),
    },
  ];
  const table = lazyTable("Evals that changed", columns);
  const search = searchControl(urlState, "q", "Filter by id or reason");
  const update = () => {
    const chosen = kinds.find((kind) => kind === urlState.get("show")) ?? first;
    const matches = wordMatcher(urlState.get("q"));
    chips.forEach((chip, at) => (chip.ariaPressed = String(kinds[at] === chosen)));
    search.update();
    table.show(
      (changes[chosen] ?? [])
        .map((id) => changeOf(id, chosen === "other"))
        .filter(({ id, was, now }) => matches(`${id} ${[...was, ...now].map((row) => row.reason)}`.toLowerCase())),
    );
  };
  const csv = csvButton(() => table.shown().flatMap(({ was, now }) => [...was, ...now]));
  return { node: el("div", {}, el("div", "toolbar", el("div", "chips", chips), search.node, csv), table.node), update };
}
