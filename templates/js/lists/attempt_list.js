// The list of attempts on an experiment's or a snapshot's page.

import { el, setChildren } from "../base/dom.js";
import { fixed, plural } from "../base/wording.js";
import { benchmarkOf } from "../data/measures.js";
import { loadEvals } from "../data/rows.js";
import { breakdown } from "../facets/breakdown.js";
import { facetBar, removableChip } from "../facets/facet_bar.js";
import { reviewNote } from "../facets/reviews.js";
import { LIST_PARAMS } from "../navigation/links.js";
import { urlState } from "../navigation/url_state.js";
import { OUTCOMES } from "../statistics/tries.js";
import { blockButton, option, sliceOptions } from "../widgets/block_button.js";
import { searchControl } from "../widgets/controls.js";
import { verdictLabel } from "../widgets/verdicts.js";
import { attemptColumns, FAILURES_FIRST } from "./attempt_columns.js";
import { csvButton } from "./csv.js";
import { folderControl, isInFolder } from "./folders.js";
import { lazyTable } from "./lazy_table.js";
import { filterList, hasVerdict, listTests, prepareList } from "./list_filters.js";
import { reasonList } from "./reason_list.js";

/** @import { ListSource, Metric, Panel, Row } from "../base/types.js" */
/** @import { Slicing } from "../facets/facet_bar.js" */
/** @import { Listed } from "./list_filters.js" */

/** @param {{key: string, target: string, sources: ListSource[], group: string, headlines: [string, Metric][]}} data @returns {Promise<Panel>} */
export async function attemptList({ key, target, sources, group, headlines }) {
  const evals = await loadEvals(sources);
  const list = prepareList(evals);
  const table = lazyTable("Attempts", attemptColumns(list, key));
  const rows = list.map(({ row }) => row);
  const [facets, sliced, reasonInForce] = [facetBar(rows, "attempts"), el("div"), el("div", "chips")];
  const [verdicts, reasons] = [verdictChips(list), reasonList()];
  const controls = [folderControl(evals.keys()), searchControl(urlState, "q", "Filter by id or reason")];
  const count = el("span", { class: "faint", role: "status" });
  const csv = csvButton(() => table.shown().map(({ row }) => row));
  const toolbar = el(
    "div",
    "toolbar",
    verdicts.node,
    controls.map((control) => control.node),
    reasonInForce,
    count,
    csv,
    blockButton(() => ["show", target, ...option("--eval", urlState.get("folder")), ...sliceOptions()]),
  );
  const hasChanged = urlState.watcher(LIST_PARAMS);
  const hasSliceChanged = urlState.watcher(["where", "by", "folder"]);
  let cameFrom = urlState.get("at");

  /** The verdict, reason and text filters stay out of it: they would decide the figures. @param {Slicing} slicing */
  function showBreakdown(slicing) {
    const folder = urlState.get("folder");
    const kept = slicing.by ? rows.filter((row) => isInFolder(row.id, folder) && slicing.keeps(row)) : [];
    const contests = contestsOf(kept, group, new Map(headlines));
    setChildren(sliced, breakdown(contests, slicing), reviewNote(kept));
  }

  function update() {
    if (!hasChanged()) return;
    const tests = Object.values(listTests());
    const slicing = facets.update((_, at) => tests.every((holds) => holds(/** @type {Listed} */ (list[at]))));
    if (hasSliceChanged()) showBreakdown(slicing);
    const { found, ofVerdict, shown } = filterList(list, slicing.keeps);
    const reason = urlState.get("reason");
    setChildren(reasonInForce, reason && removableChip(`reason: ${reason}`, () => urlState.set({ reason: null })));
    reasonInForce.hidden = !reason;
    for (const control of controls) control.update();
    verdicts.show(found);
    reasons.show(ofVerdict);
    count.textContent =
      shown.length < list.length ? `${fixed(shown.length, 0)} of ${plural(list.length, "attempt")}` : "";
    table.show(shown);
    if (cameFrom) table.reveal(({ row }) => row.locator === cameFrom);
    cameFrom = null;
  }
  return { node: el("div", {}, facets.node, sliced, toolbar, reasons.node, table.node), update };
}

/** @param {Row[]} rows @param {string} group @param {Map<string, Metric>} headlines By benchmark. */
function contestsOf(rows, group, headlines) {
  const byBenchmark = Map.groupBy(rows, (row) => benchmarkOf(row.id, group, (name) => headlines.has(name)));
  return [...byBenchmark].flatMap(([title, own]) => {
    const metric = headlines.get(title);
    return metric ? { title, metric, contenders: [{ name: "", rows: own }] } : [];
  });
}

/** @param {Listed[]} list */
function verdictChips(list) {
  const present = (/** @type {string} */ verdict) => list.some((listed) => hasVerdict(listed, verdict));
  const both = present("failed") && present("errored") ? ["failures"] : [];
  const chips = ["", ...both, ...[...FAILURES_FIRST, "flaky"].filter(present)].map((verdict) => {
    const count = el("span", "faint");
    const outcome = OUTCOMES.find((each) => each === verdict);
    const click = () => urlState.set({ verdict: verdict || null, reason: null });
    return {
      verdict,
      count,
      node: el("button", { type: "button", click }, outcome ? verdictLabel(outcome) : verdict || "all", " ", count),
    };
  });
  return {
    node: el(
      "div",
      { class: "chips", role: "group", "aria-label": "Verdict" },
      chips.map((chip) => chip.node),
    ),
    /** @param {Listed[]} found */
    show(found) {
      for (const { verdict, count, node } of chips) {
        count.textContent = fixed(
          verdict ? found.reduce((sum, listed) => sum + Number(hasVerdict(listed, verdict)), 0) : found.length,
          0,
        );
        node.setAttribute("aria-pressed", String(verdict === (urlState.get("verdict") ?? "")));
      }
    },
  };
}
