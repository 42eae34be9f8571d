// #/eval?group=NAME&id=ID: one eval across experiments and time.

import { breadcrumbs, el, scroller } from "../base/dom.js";
import { moment, plural } from "../base/wording.js";
import { loadBenchmarks, loadCatalogue } from "../data/catalogue.js";
import { ANSWER, hasGlimpse, QUESTION, withGlimpse } from "../data/glimpses.js";
import { benchmarkOf, headlineOfEval } from "../data/measures.js";
import { loadEvals, loadTries } from "../data/rows.js";
import { askedIn, match } from "../data/same_questions.js";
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

/** @typedef {{experiment: CatalogueExperiment, snapshot: CatalogueSnapshot, tries: Row[]}} EvalRun */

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
  const namesakes = await Promise.all(loading);
  const having = namesakes.filter((run) => run.tries.length);
  const own = having.find((run) => run.snapshot.key === urlState.get("run")) ?? having[0];
  if (!own) return missingView("Eval not found", el("p", {}, `No run in this site has the eval "${id}".`));
  const isTask = (/** @type {string} */ name) => benchmarks.get(name)?.groups.includes(group);
  const found = await withSameQuestion(namesakes, own, id, (each) => benchmarkOf(each, group, isTask));
  const runs = found.filter((run) => run.tries.length);
  const strangers = namesakes.filter((run, at) => run.tries.length && !found[at]?.tries.length);

  const table = runsTable(runs, id, headlineOfEval(benchmarks, group, id));
  const all = runs.flatMap((run) => run.tries);
  const benchmark = benchmarkOf(id, group, isTask);
  const hasOlder = experiments.some((experiment) => experiment.snapshots.length > limit);
  const node = el(
    "div",
    {},
    breadcrumbs(
      el(
        "a",
        { href: viewLink("matrix", { group, benchmark: benchmark === group ? null : benchmark }) },
        group || "Evals",
      ),
    ),
    el("h1", {}, id, " ", runs.some((run) => isFlaky(run.tries)) && flakyTag()),
    el("p", "description", [...own.tries, ...all].find((row) => row.description)?.description),
    withGlimpse(
      el("p", "faint"),
      [...own.tries, ...all].find((row) => hasGlimpse(row, QUESTION)),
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
    strangers.length > 0 && otherQuestions(strangers),
    reviewNote(all),
  );
  return { ...table, title: id, node };
}

/**
 * Each run's attempts at the question that `own` has under this id. Whole runs load only if the id leaves doubt.
 * @param {EvalRun[]} runs @param {EvalRun} own @param {string} id @param {(id: string) => string} benchmarkOfEval
 */
async function withSameQuestion(runs, own, id, benchmarkOfEval) {
  const asked = (/** @type {EvalRun} */ run) => askedIn(run.tries).get(id);
  const ours = asked(own);
  const agrees = (/** @type {EvalRun} */ run) =>
    ours?.question && asked(run)?.question
      ? asked(run)?.question === ours.question
      : !ours?.target || !asked(run)?.target || asked(run)?.target === ours.target;
  if (runs.every(agrees)) return runs;
  const rowsOf = async (/** @type {EvalRun} */ { snapshot }) =>
    [...(await loadEvals([snapshot])).values()].flat().filter((row) => benchmarkOfEval(row.id) === benchmarkOfEval(id));
  const evals = askedIn(await rowsOf(own));
  const matched = runs.map(async (run) => {
    if (ours?.question && asked(run)?.question === ours.question) return run;
    const rows = await rowsOf(run);
    const partner = match(evals, askedIn(rows)).partners.get(id);
    return { ...run, tries: rows.filter((row) => row.id === partner) };
  });
  return Promise.all(matched);
}

/** @param {EvalRun[]} runs */
function otherQuestions(runs) {
  const links = runs.map(({ experiment, snapshot }, at) => [
    at > 0 && "; ",
    el("a", urlState.anchor({ run: snapshot.key }), `${experiment.title}, ${moment(snapshot.startedAt)}`),
  ]);
  return el(
    "p",
    "faint",
    `Left out for having another question under this id, ${plural(runs.length, "run")}: `,
    links.flat(),
    ".",
  );
}

/** @param {EvalRun[]} runs @param {string} id @param {Metric} [metric] */
function runsTable(runs, id, metric) {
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
      el(
        "td",
        { "data-text": started },
        el("a", { href: pageLink(snapshot.key) }, started),
        row.id !== id && el("small", {}, ` as ${row.id}`),
      ),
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
