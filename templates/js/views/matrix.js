// #/matrix?group=NAME&benchmark=NAME: a benchmark's evals by the group's experiments that ran it.

import { inNaturalOrder } from "../base/collections.js";
import { el, setChildren } from "../base/dom.js";
import { fixed, plural } from "../base/wording.js";
import { loadBenchmarks, loadCatalogue, runOf } from "../data/catalogue.js";
import { hasGlimpse, QUESTION, withGlimpse } from "../data/glimpses.js";
import { benchmarkOf, headlineOfEval, isRate } from "../data/measures.js";
import { loadEvals } from "../data/rows.js";
import { breakdown } from "../facets/breakdown.js";
import { facetBar } from "../facets/facet_bar.js";
import { reviewNote } from "../facets/reviews.js";
import { evalCell, evalValue, marksColumn } from "../lists/cells.js";
import { csvButton } from "../lists/csv.js";
import { folderControl, isInFolder } from "../lists/folders.js";
import { kindControl, PASSED, SUSPECT } from "../lists/eval_kinds.js";
import { lazyTable } from "../lists/lazy_table.js";
import { benchmarkPicker, chosenPart } from "../lists/matrix_part.js";
import { shortNames } from "../lists/short_names.js";
import { routeLink } from "../navigation/route.js";
import { navigate, urlState } from "../navigation/url_state.js";
import { byHardness, evalLines } from "../statistics/difficulty.js";
import { OUTCOMES } from "../statistics/tries.js";
import { blockButton, option, sliceOptions } from "../widgets/block_button.js";
import { checkControl, searchControl, wordMatcher } from "../widgets/controls.js";
import { missingPart, missingView } from "../widgets/messages.js";
import { MARKS } from "../widgets/verdicts.js";

/** @import { Row, View } from "../base/types.js" */
/** @import { Column } from "../lists/cells.js" */

/** @returns {Promise<View>} */
export async function matrixView() {
  const [catalogue, benchmarks] = await Promise.all([loadCatalogue(), loadBenchmarks()]);
  const groups = [...new Set(catalogue.experiments.map((experiment) => experiment.group))];
  const withEvals = catalogue.experiments.filter(({ snapshots }) => snapshots.some((run) => run.evals));
  const group = urlState.get("group") ?? withEvals[0]?.group ?? groups[0] ?? "";
  if (!groups.includes(group)) return missingView("Group not found", el("p", {}, `This site has no group "${group}".`));
  const members = withEvals.filter((each) => each.group === group && !each.isEarlierStep);
  const title = `Matrix of ${group || "experiments"}`;
  const heading = el("h1", {}, "Evals by experiment");
  const picker = groups.length > 1 && groupPicker(groups, group);
  if (!members.length) {
    const words = `The runs of ${group || "this site"} have totals only, so there are no evals to show. `;
    const note = missingPart("empty", words, el("a", { href: "#/" }, "See the totals"));
    return { title, node: el("div", {}, heading, el("div", "toolbar", picker), note) };
  }
  const loaded = await Promise.all(
    members.map(async ({ key, title }) => ({
      key,
      title,
      evals: await loadEvals(runOf(catalogue, key)?.sources ?? []),
    })),
  );
  const isTask = (/** @type {string} */ name) => benchmarks.get(name)?.groups.includes(group);
  const part = chosenPart(loaded, (id) => benchmarkOf(id, group, isTask));
  if (!part)
    return missingView(
      "Benchmark not found",
      el("p", {}, `This group has no evals of "${urlState.get("benchmark")}".`),
    );
  const { experiments, byBenchmark } = part;
  const [runs, ids] = [experiments.map(({ evals }) => evals), [...byBenchmark.values()].flat()];
  const unordered = [...byBenchmark].flatMap(([benchmark, own]) => {
    const parts = runs.map((evals) => new Map(own.flatMap((id) => (evals.has(id) ? [[id, evals.get(id) ?? []]] : []))));
    return evalLines(parts).map((line) => {
      const rows = line.cells.flat();
      const id = rows[0]?.id ?? line.key;
      const metric = headlineOfEval(benchmarks, group, id);
      const values = new Set(line.cells.map((tries) => evalValue(tries, metric)));
      values.delete(null);
      return { ...line, id, benchmark, text: line.key.toLowerCase(), rows, metric, differs: values.size > 1 };
    });
  });
  const lines = inNaturalOrder(unordered, ({ key }) => key).sort(byHardness);
  const rows = lines.flatMap((line) => line.rows);
  const hasQuestion = (/** @type {Row} */ row) => hasGlimpse(row, QUESTION);
  const { names, shared } = shortNames(experiments.map((each) => each.title));
  const suspects = lines.some((line) => line.suspicion) ? [SUSPECT] : [];
  const isPhone = matchMedia("(max-width: 640px)").matches;
  /** @type {Column<(typeof lines)[0]>[]} */
  const columns = [
    {
      key: "/",
      name: "Eval",
      className: "c-eval",
      value: ({ id }) => id,
      cell: ({ id, rows }) => evalCell("th", group, id, undefined, rows[0]?.source.key),
    },
    ...(lines.some((line) => line.graded) ? [PASSED] : []),
    ...(isPhone ? [] : suspects),
    ...experiments.map(({ key }, at) =>
      marksColumn(key, names[at] ?? key, (/** @type {(typeof lines)[0]} */ line) => line.cells[at] ?? []),
    ),
    ...(isPhone ? suspects : []),
    {
      name: rows.some(hasQuestion) ? "Question" : "",
      cell: (line) => withGlimpse(el("td", "faint"), line.rows.find(hasQuestion), QUESTION),
    },
  ];
  const isCompact = experiments.length > 6 && lines.every(({ cells }) => cells.every((tries) => tries.length < 3));
  const table = lazyTable("Evals by experiment", columns, isCompact ? "matrix compact" : "matrix");
  const differ = checkControl(urlState, "differ", "Only where they differ");
  const only = kindControl(lines);
  const controls = [folderControl(ids), searchControl(urlState, "q", "Filter by id"), only, differ];
  const count = el("span", { class: "faint", role: "status" });
  const [facets, sliced, reviews] = [facetBar(rows, "evals"), el("div"), el("div")];
  const hasSliceChanged = urlState.watcher(["where", "by", "folder"]);

  /** @param {typeof lines} some @param {(row: Row) => boolean} keeps */
  function contestsOf(some, keeps) {
    return [...Map.groupBy(some, (line) => line.benchmark)].flatMap(([title, own]) => {
      const contenders = names.map((name, at) => ({
        name,
        rows: own.flatMap(({ cells }) => cells[at] ?? []).filter(keeps),
      }));
      return own[0]?.metric ? { title, metric: own[0].metric, contenders } : [];
    });
  }

  function update() {
    const [folder, matches, onlyDiffering] = [urlState.get("folder"), wordMatcher(urlState.get("q")), differ.isOn()];
    const inFolder = lines.filter((line) => isInFolder(line.id, folder));
    const found = inFolder.filter((line) => matches(line.text) && only.keeps(line) && (line.differs || !onlyDiffering));
    const foundRows = new Set(found.flatMap((line) => line.rows));
    const slicing = facets.update((row) => foundRows.has(row));
    const shown = found.filter((line) => line.rows.some(slicing.keeps));
    if (hasSliceChanged()) setChildren(sliced, slicing.by && breakdown(contestsOf(inFolder, slicing.keeps), slicing));
    setChildren(reviews, reviewNote(shown.flatMap((line) => line.rows)));
    for (const control of controls) control.update();
    count.textContent = `${fixed(shown.length, 0)} of ${plural(lines.length, "eval")}`;
    table.show(shown);
  }
  const toolbar = el(
    "div",
    "toolbar",
    picker,
    part.choices.length > 1 && benchmarkPicker(part, group),
    controls.map((control) => control.node),
    count,
    csvButton(() => table.shown().flatMap((line) => line.rows)),
    blockButton(() => [
      urlState.get("by") ? "show" : "evals",
      (table.shown()[0] ?? lines[0])?.benchmark ?? group,
      ...option("--eval", urlState.get("folder")),
      ...(urlState.get("by") ? [] : option("--only", urlState.get("only"))),
      ...sliceOptions(),
    ]),
  );
  const scores = [...new Set(lines.flatMap(({ metric }) => (metric && !isRate(metric.name) ? [metric.label] : [])))];
  const notes = [
    ...OUTCOMES.map((outcome) => `${MARKS[outcome]} ${outcome}`),
    scores.length && `Figures are ${scores.join(", ")}`,
    withEvals.some((each) => each.group === group && each.isEarlierStep) && "Each series is at its last step",
  ];
  const legend = el("p", "faint", notes.filter(Boolean).join(" · "));
  const naming = shared && el("p", "faint", `Every name reads ${shared}`);
  return {
    title,
    node: el("div", {}, heading, facets.node, sliced, toolbar, naming, table.node, legend, reviews),
    update,
  };
}

/** @param {string[]} groups @param {string} group */
function groupPicker(groups, group) {
  return el(
    "select",
    {
      id: "pick-group",
      "aria-label": "Group",
      change: (event) => navigate(routeLink("matrix", { group: event.target.value })),
    },
    groups.map((name) => el("option", { value: name, selected: name === group }, name || "No group")),
  );
}
