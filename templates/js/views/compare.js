// #/compare?base=KEY&new=KEY: what changed between two experiments or runs.

import { el, scroller, setChildren } from "../base/dom.js";
import { NOT_MEASURED } from "../base/wording.js";
import { benchmarkTable } from "../compare/benchmark_table.js";
import { changeList } from "../compare/change_list.js";
import { choicesOf, likelyPair, PREVIOUS } from "../compare/choices.js";
import { verdictChanges } from "../compare/eval_changes.js";
import { judgementBox } from "../compare/judgement.js";
import { pairOf } from "../compare/pair.js";
import { pickers } from "../compare/pickers.js";
import { alignedSide, loadHistory } from "../compare/sides.js";
import { countsBox, narrowedSides, pairedBreakdown, rowsOfBoth } from "../compare/slices.js";
import { loadWithSuites } from "../compare/suites.js";
import { loadBenchmarks, loadCatalogue } from "../data/catalogue.js";
import { oneLine } from "../data/values.js";
import { facetBar } from "../facets/facet_bar.js";
import { reviewNote } from "../facets/reviews.js";
import { tableHead } from "../lists/cells.js";
import { urlState } from "../navigation/url_state.js";
import { blockButton, option, sliceOptions, targetOf } from "../widgets/block_button.js";
import { missingPart, missingView } from "../widgets/messages.js";

/** @import { Panel, Row, View } from "../base/types.js" */
/** @import { Choice } from "../compare/choices.js" */
/** @import { Pair } from "../compare/pair.js" */
/** @import { Narrowing } from "../compare/slices.js" */
/** @import { Slicing } from "../facets/facet_bar.js" */

/** Labels that a comparison names anyway, or that only say which run it is. */
const NO_SETTINGS = ["model", "benchmark", "date", "repeat", "experiment"];

/** @param {Choice} choice */
function settingsOf({ run: { labels, settings } }) {
  const own = Object.keys(labels).filter((name) => !NO_SETTINGS.includes(name) && !(`flags.${name}` in settings));
  return new Map(
    Object.entries({ ...Object.fromEntries(own.map((name) => [`label.${name}`, labels[name]])), ...settings }),
  );
}

/** @param {Choice} base @param {Choice} next */
function settingsTable(base, next) {
  const [before, after] = [settingsOf(base), settingsOf(next)];
  const names = [...new Set([...before.keys(), ...after.keys()])].filter(
    (name) => JSON.stringify(before.get(name)) !== JSON.stringify(after.get(name)),
  );
  if (!names.length) return el("p", "faint", "The recorded settings are the same.");
  const rows = names.map((name) =>
    el(
      "tr",
      {},
      el("th", { scope: "row" }, name),
      [before, after].map((side) => el("td", {}, oneLine(side.get(name), 600) || NOT_MEASURED)),
    ),
  );
  const head = tableHead([{ name: "Setting" }, { name: "Base" }, { name: "New" }]);
  return scroller("Settings that differ", el("table", "settings", head, el("tbody", {}, rows)));
}

/** @param {Choice} base @param {Choice} next */
function commitsBetween({ run: { origin: before } }, { run: { origin: after } }) {
  if (!before || !after || before[0].slice(0, 7) === after[0].slice(0, 7)) return null;
  const href = after[1] && after[1] === before[1] && `${after[1]}/compare/${before[0]}...${after[0]}`;
  const label = `${before[0].slice(0, 7)}...${after[0].slice(0, 7)}`;
  return el("p", "faint", "Commits between them: ", href ? el("a", { href }, label) : label);
}

/** Hidden where there is nothing to choose. @param {string} label @param {string} usual @param {[value: string, text: string][]} options */
function focusPicker(label, usual, options) {
  const name = label.toLowerCase();
  const chosen = urlState.get(name);
  const all = new Map([["", usual], ...(chosen ? /** @type {const} */ ([[chosen, chosen]]) : []), ...options]);
  const select = el(
    "select",
    { id: `pick-${name}`, change: (event) => urlState.set({ [name]: event.target.value || null, show: null }) },
    [...all].map(([value, text]) => el("option", { value, selected: value === chosen }, text)),
  );
  return (options.length > 1 || chosen !== null) && el("label", {}, el("span", "faint", label), select);
}

/** Why there is no difference to judge. @param {Pair} pair @param {Choice[]} choices */
function nothingToJudge(
  { areDifferentBenchmarks, sharedBenchmarks, sharedMetrics, before, after, base, next },
  choices,
) {
  const [measure, benchmark] = [urlState.get("measure"), urlState.get("benchmark")];
  if (choices.some(({ key, sources, totalSources }) => key === PREVIOUS && !sources.length && !totalSources.length)) {
    return ["No earlier run has these evals, so there is nothing to compare it with."];
  }
  if (areDifferentBenchmarks) {
    const canVouch = base.benchmarks.has(base.group) && next.benchmarks.has(next.group);
    const link = el("a", urlState.anchor({ same: 1 }), "If their evals are the same, pair them anyway");
    return ["They are runs of different benchmarks. ", canVouch && link];
  }
  if (!base.benchmarks.size || !next.benchmarks.size) return ["A run without results has nothing to pair."];
  if (benchmark && !sharedBenchmarks.includes(benchmark))
    return [`They do not both have the benchmark "${benchmark}".`];
  if (measure && !sharedMetrics.some(({ name }) => name === measure))
    return [`They do not both have the measure "${measure}".`];
  return [
    before.size && after.size
      ? "No eval was graded in both, so there is nothing to pair."
      : "They do not both have the headline measure.",
  ];
}

/** @param {Pair} pair @param {Choice[]} choices @param {Narrowing} narrowing @param {Slicing} slicing @param {Map<string, Row[]>} history @returns {Panel} */
function outcomePanel(pair, choices, narrowing, slicing, history) {
  const { chosen } = narrowing;
  const table = !chosen && pair.differences.length > 1 ? benchmarkTable(pair) : null;
  const list = !pair.areDifferentBenchmarks && pair.before.size && pair.after.size ? changeList(pair, history) : null;
  const node = el(
    "div",
    {},
    chosen
      ? countsBox(chosen)
      : pair.differences.length
        ? judgementBox(pair)
        : missingPart("notice", nothingToJudge(pair, choices)),
    reviewNote([...pair.before.values(), ...pair.after.values()].flat()),
    table?.node,
    pairedBreakdown(pair, narrowing, slicing),
    list?.node,
  );
  return { node, update: () => [table, list].forEach((panel) => panel?.update?.()) };
}

/** One name alone is compared with the standing before it. @param {Choice[]} choices */
function commandOf(choices) {
  return [
    "compare",
    ...choices.filter(({ key }) => key !== PREVIOUS).map(({ experiment, key }) => targetOf(experiment.id, key)),
    ...option("--benchmark", urlState.get("benchmark")),
    ...option("--metric", urlState.get("measure")),
    ...(urlState.get("same") === "1" ? ["--same-benchmark"] : []),
    ...sliceOptions(),
  ];
}

/** @returns {Promise<View>} */
export async function compareView() {
  const [catalogue, benchmarks] = await Promise.all([loadCatalogue(), loadBenchmarks()]);
  const [baseKey, newKey] = [urlState.get("base"), urlState.get("new")];
  const likely = baseKey && newKey ? null : likelyPair(catalogue);
  if (!baseKey && !newKey && !likely) {
    return missingView(
      "Nothing to compare",
      el("p", {}, "No two runs in this site have an eval or a total in common."),
    );
  }
  const choices = choicesOf(catalogue, baseKey ?? (newKey ? PREVIOUS : likely?.[0]) ?? "", newKey ?? likely?.[1] ?? "");
  if (!choices) {
    const others = el("a", { href: "#/compare" }, "Choose others");
    return missingView("Run not found", el("p", {}, "This site lacks one of the two runs. ", others));
  }
  const [base, next] = choices;
  const benchmark = urlState.get("benchmark");
  const [{ side: earlier, suites: had }, { side: after, suites: has }] = await Promise.all([
    loadWithSuites(catalogue, base, next, benchmark),
    loadWithSuites(catalogue, next, base, benchmark),
  ]);
  const suites = has.filter((suite) => had.some(({ name }) => name === suite.name));
  const isOneBenchmark = urlState.get("same") === "1";
  const asked = { measure: urlState.get("measure"), benchmark, suites };
  const before = alignedSide(earlier, after, isOneBenchmark);
  const pair = pairOf(before, after, benchmarks, asked);
  const hasBroken = verdictChanges(pair.before, pair.after).broke;
  const history = hasBroken ? await loadHistory(base, earlier, next) : new Map();
  const focus = el(
    "div",
    "toolbar",
    focusPicker(
      "Benchmark",
      "All",
      pair.sharedBenchmarks.map((name) => [name, benchmarks.get(name)?.title ?? name]),
    ),
    focusPicker(
      "Measure",
      "Headline",
      pair.sharedMetrics.map(({ name, label }) => [name, label]),
    ),
    isOneBenchmark &&
      before.group !== after.group &&
      el("span", "faint", "Two groups are paired as one benchmark, as you asked."),
  );
  const [facets, results] = [facetBar(rowsOfBoth([before, after]), "evals"), el("div")];
  const hasSliceChanged = urlState.watcher(["where", "by"]);
  /** @type {Panel | undefined} */
  let outcome;
  const update = () => {
    if (hasSliceChanged()) {
      const slicing = facets.update((row) => pair.after.has(row.id) || pair.before.has(row.id));
      const narrowing = narrowedSides([before, after], slicing);
      const isWhole = narrowing?.sides[0] === before && narrowing.sides[1] === after;
      const isSlice = narrowing?.sides !== narrowing?.whole;
      const narrowed = narrowing && (isWhole ? pair : pairOf(...narrowing.sides, benchmarks, { ...asked, isSlice }));
      outcome = narrowed
        ? outcomePanel(narrowed, choices, narrowing, slicing, history)
        : { node: el("p", "empty", "No eval matches.") };
      setChildren(results, outcome.node);
    }
    outcome?.update?.();
  };
  const node = el(
    "div",
    {},
    el("div", "heading", el("h1", {}, "Compare"), next.key !== PREVIOUS && blockButton(() => commandOf(choices))),
    pickers(catalogue, base, next),
    commitsBetween(base, next),
    focus,
    facets.node,
    results,
    base.run !== next.run && el("section", {}, el("h2", {}, "Settings that differ"), settingsTable(base, next)),
  );
  const names =
    base.experiment === next.experiment
      ? `runs of ${next.experiment.id}`
      : `${base.experiment.id} and ${next.experiment.id}`;
  return { title: `Compare ${names}`, node, update };
}
