// Chooses and names the two sides: an experiment, then one of its runs, so that no list holds every run of the site.

import { countBy } from "../base/collections.js";
import { button, el } from "../base/dom.js";
import { moment, plural } from "../base/wording.js";
import { shortNames } from "../lists/short_names.js";
import { pageLink } from "../navigation/links.js";
import { urlState } from "../navigation/url_state.js";
import { canPair, choicesOf, partnerOf, PREVIOUS } from "./choices.js";

/** @import { Catalogue, CatalogueExperiment, CatalogueSnapshot } from "../base/types.js" */
/** @import { Candidate, Choice } from "./choices.js" */

const PREVIOUS_LABEL = "Previous results of the same evals";

/** @param {Choice} choice @returns {Candidate} */
function candidateOf({ key, experiment, run }) {
  return key === experiment.key ? experiment : run;
}

/** Gives a run's start, in full where the minute does not tell it from another. @param {CatalogueExperiment} experiment */
function runNamer({ snapshots }) {
  const minutes = countBy(snapshots, (run) => moment(run.startedAt));
  return (/** @type {CatalogueSnapshot} */ { startedAt }) =>
    minutes.get(moment(startedAt)) === 1 ? moment(startedAt) : startedAt;
}

/** Gives the labels in which a run differs from others of its experiment. @param {CatalogueExperiment} experiment */
function labeller({ snapshots }) {
  const names = [...new Set(snapshots.flatMap((run) => Object.keys(run.labels)))];
  const differing = names.filter((name) => new Set(snapshots.map((run) => run.labels[name])).size > 1);
  return (/** @type {CatalogueSnapshot} */ run) => labelWords(run, differing);
}

/** @param {CatalogueSnapshot} run @param {string[]} names */
function labelWords({ labels }, names) {
  return names.filter((name) => labels[name]).map((name) => `${name}=${labels[name]}`);
}

/** The labels that all of a side's runs share, and the path of a single one. @param {Choice} choice */
function labelLine({ run, sources, totalSources }) {
  const runs = [...new Set([...sources, ...totalSources])];
  const isShared = (/** @type {string} */ name) => runs.every((each) => each.labels[name] === run.labels[name]);
  const names = Object.keys(run.labels).filter((name) => name !== "benchmark" && isShared(name));
  const words = [...labelWords(run, names), runs.length === 1 && run.path].filter(Boolean);
  return runs.length > 0 && words.length > 0 && el("p", "side-labels", words.join(" · "));
}

/** @param {Choice} choice */
function fullName({ key, experiment, run, sources, totalSources }) {
  const [when, runs] = [runNamer(experiment)(run), new Set([...sources, ...totalSources]).size];
  const link = el("a", { href: pageLink(run.key) }, when);
  const origin = [runs > 1 ? `from ${plural(runs, "run")} up to ` : "from the run of ", link];
  const words =
    key === PREVIOUS
      ? ["previous results", ...(runs ? [" ", ...origin] : [])]
      : key === experiment.key
        ? ["current results ", ...origin, ` · ${experiment.result}`]
        : ["the run of ", link, ` · ${run.result}`];
  return el("p", "side-name", el("a", { href: pageLink(experiment.key) }, experiment.id), ", ", words);
}

/**
 * @param {Catalogue} catalogue @param {string} label @param {Choice} choice
 * @param {(experiment: CatalogueExperiment, candidate: Candidate) => unknown} isOffered
 * @param {boolean} offersPrevious @param {(key: string) => void} choose
 */
function sidePicker(catalogue, label, choice, isOffered, offersPrevious, choose) {
  const { experiment, key } = choice;
  const isPrevious = key === PREVIOUS;
  const option = (/** @type {string} */ value, /** @type {string} */ text) => el("option", { value }, text);
  const change = (/** @type {any} */ event) => choose(event.target.value);
  const [nameOf, labelsOf] = [runNamer(experiment), labeller(experiment)];

  const experiments = el(
    "select",
    { id: `pick-${label}`, change },
    (isPrevious || offersPrevious) && option(PREVIOUS, PREVIOUS_LABEL),
  );
  const offered = catalogue.experiments.filter((each) => each === experiment || isOffered(each, each));
  for (const group of new Set(offered.map((each) => each.group))) {
    const members = offered.filter((each) => each.group === group);
    const { names, shared } = shortNames(members.map((each) => each.title));
    const options = members.map((each, at) => option(each.key, `${names[at]} · ${each.result}`));
    experiments.append(el("optgroup", { label: `${group || "No group"}${shared && `: ${shared}`}` }, options));
  }
  experiments.value = isPrevious ? PREVIOUS : experiment.key;

  const runs = el(
    "select",
    { id: `pick-${label}-run`, "aria-label": `${label} run`, change, hidden: experiment.snapshots.length < 2 },
    isPrevious && option(PREVIOUS, "Or one run…"),
    option(experiment.key, `Current · ${experiment.result}`),
    experiment.snapshots
      .filter((run) => run.key === key || isOffered(experiment, run))
      .map((run) => option(run.key, [nameOf(run), ...labelsOf(run), run.result, run.path].filter(Boolean).join(" · "))),
  );
  runs.value = key;
  return el(
    "div",
    "side",
    el("label", { for: experiments.id }, label),
    el("div", {}, experiments, runs, fullName(choice), labelLine(choice)),
  );
}

/** New offers whatever has a partner, and Base what pairs with New. @param {Catalogue} catalogue @param {Choice} base @param {Choice} next */
export function pickers(catalogue, base, next) {
  const show = (/** @type {string} */ baseKey, /** @type {string} */ newKey) =>
    urlState.set({ base: baseKey, new: newKey, show: null, same: baseKey === next.key ? urlState.get("same") : null });
  /** Keeps the base if it still pairs. @param {string} key */
  function chooseNew(key) {
    const chosen = choicesOf(catalogue, key, key)?.[1];
    if (!chosen) return;
    const keepsBase = base.key === PREVIOUS ? chosen.run.previous : canPair(candidateOf(base), candidateOf(chosen));
    show(keepsBase ? base.key : (partnerOf(catalogue, chosen.experiment, candidateOf(chosen)) ?? base.key), key);
  }
  // The previous results belong to one run, so they do not follow another base.
  const newKey = next.key === PREVIOUS ? next.run.key : next.key;
  const pairsWithNew = (/** @type {unknown} */ _, /** @type {Candidate} */ each) => canPair(each, candidateOf(next));
  return el(
    "div",
    "pickers",
    sidePicker(catalogue, "Base", base, pairsWithNew, Boolean(next.run.previous), (key) => show(key, newKey)),
    sidePicker(catalogue, "New", next, (experiment, each) => partnerOf(catalogue, experiment, each), false, chooseNew),
    button("Swap", () => show(next.key, base.key), { id: "swap" }),
  );
}
