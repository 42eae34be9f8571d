// #/eval?group=NAME&id=ID: one eval across experiments and time.

import { breadcrumbs, el, scroller } from "../base/dom.js";
import { moment, plural } from "../base/wording.js";
import { loadBenchmarks, loadCatalogue } from "../data/catalogue.js";
import { ANSWER, hasGlimpse, QUESTION, withGlimpse } from "../data/glimpses.js";
import { headlineOfEval } from "../data/measures.js";
import { loadTries } from "../data/rows.js";
import { correctedMark, isCorrected, reviewNote } from "../facets/reviews.js";
import { AMOUNTS, evalValue, shownScore, tableHead } from "../lists/cells.js";
import { csvButton } from "../lists/csv.js";
import { pageLink, sideLink, viewLink } from "../navigation/links.js";
import { navigate, urlState } from "../navigation/url_state.js";
import { isFlaky, tellingTry } from "../statistics/tries.js";
import { missingPart, missingView } from "../widgets/messages.js";
import { sortableTable } from "../widgets/sorting.js";
import { flakyTag, tryMarks } from "../widgets/verdicts.js";

/** @import { CatalogueExperiment, CatalogueSnapshot, Metric, Row, View } from "../base/types.js" */

const RECENT_RUNS = 20;

/** @returns {Promise<View>} */
export async function evalView() {
  const [group, id] = [urlState.get("group") ?? "", urlState.get("id") ?? ""];
  const groups = [group, urlState.get("with") ?? group];
  const [catalogue, benchmarks] = await Promise.all([loadCatalogue(), loadBenchmarks()]);
  const experiments = catalogue.experiments.filter((experiment) => groups.includes(experiment.group));
  const limit = urlState.get("all") ? Infinity : RECENT_RUNS;
  const loading = experiments.flatMap((experiment) =>
    experiment.snapshots
      .filter((snapshot, at) => at < limit || experiment.current.includes(snapshot.key))
      .map(async (snapshot) => ({ experiment, snapshot, tries: await loadTries(snapshot, id) })),
  );
  const runs = (await Promise.all(loading)).filter((run) => run.tries.length);
  if (!runs.length) return missingView("Eval not found", el("p", {}, `No run in this site has the eval "${id}".`));

  const table = runsTable(runs, headlineOfEval(benchmarks, group, id));
  const all = runs.flatMap((run) => run.tries);
  const hasOlder = experiments.some((experiment) => experiment.snapshots.length > limit);
  const node = el(
    "div",
    {},
    breadcrumbs(el("a", { href: viewLink("matrix", { group }) }, group || "Evals")),
    el("h1", {}, id, " ", runs.some((run) => isFlaky(run.tries)) && flakyTag()),
    el("p", "description", all.find((row) => row.description)?.description),
    withGlimpse(
      el("p", "faint"),
      all.find((row) => hasGlimpse(row, QUESTION)),
      QUESTION,
    ),
    el(
      "div",
      "toolbar",
      el(
        "span",
        "faint",
        `In ${plural(runs.length, "run")}.${runs.length > 1 ? " Pick two to see them side by side." : ""}`,
      ),
      hasOlder && el("a", urlState.anchor({ all: 1 }), "Show older runs"),
      csvButton(() => all),
    ),
    [...new Set(groups)]
      .filter((name) => !runs.some((run) => run.experiment.group === name))
      .map((name) => missingPart("notice", `No run of "${name}" in this site has this eval.`)),
    scroller("Runs of this eval", table.node),
    reviewNote(all),
  );
  return { ...table, title: id, node };
}

/** @param {{experiment: CatalogueExperiment, snapshot: CatalogueSnapshot, tries: Row[]}[]} runs @param {Metric} [metric] */
function runsTable(runs, metric) {
  const isOneGroup = new Set(runs.map((run) => run.experiment.group)).size === 1;
  /** @type {string[]} */
  let picked = [];
  const pick = (/** @type {string} */ locator, /** @type {boolean} */ isOn) => {
    picked = isOn ? [...picked, locator] : picked.filter((other) => other !== locator);
    if (picked.length === 2) navigate(sideLink(...picked));
  };
  const amounts = AMOUNTS.filter(({ value }) => runs.some((run) => run.tries.some((row) => value(row) !== null)));
  const hasAnswers = runs.some((run) => run.tries.some((row) => hasGlimpse(row, ANSWER)));
  const rows = runs.map(({ experiment, snapshot, tries }) => {
    const row = /** @type {Row} */ (tellingTry(tries, true));
    const [started, score] = [moment(snapshot.startedAt), shownScore(tries, metric)];
    const name = isOneGroup ? experiment.title : experiment.id;
    const box = el("input", {
      type: "checkbox",
      "aria-label": `Pick ${name}, ${started}`,
      change: (event) => pick(row.locator, event.target.checked),
    });
    return el(
      "tr",
      {},
      el(
        "th",
        { scope: "row", "data-text": name },
        el("a", { href: pageLink(experiment.key), title: experiment.id }, name),
      ),
      el("td", { "data-text": started }, el("a", { href: pageLink(snapshot.key) }, started)),
      el(
        "td",
        { "data-value": evalValue(tries, metric) },
        tryMarks(tries),
        correctedMark(tries.find(isCorrected) ?? row),
        isFlaky(tries) && flakyTag(),
        score && ` ${score.name} ${score.text}`,
      ),
      el("td", { class: "wraps", "data-text": row.reason }, row.reason),
      hasAnswers && withGlimpse(el("td", "wraps"), row, ANSWER),
      amounts.map(({ value, text }) => el("td", { class: "number", "data-value": value(row) }, text(row))),
      el("td", {}, box),
    );
  });
  const head = tableHead([
    ...["Experiment", "Run", "Attempts", "Reason"].map((name) => ({ name, key: name.toLowerCase() })),
    ...(hasAnswers ? [{ name: "Answer" }] : []),
    ...amounts.map((amount) => ({ ...amount, className: "number" })),
    { name: "Pick" },
  ]);
  return sortableTable(el("table", "leaderboard", head, el("tbody", {}, rows)), urlState);
}
