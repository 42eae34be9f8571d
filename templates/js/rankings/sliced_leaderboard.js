// #/slices?benchmark=NAME: a leaderboard on the attempts that `where=` keeps, and its breakdown.

import { breadcrumbs, el, setChildren } from "../base/dom.js";
import { capitalized, fixed, plural } from "../base/wording.js";
import { choicesOf } from "../compare/choices.js";
import { loadSide } from "../compare/sides.js";
import { loadBenchmarks, loadCatalogue } from "../data/catalogue.js";
import { breakdown } from "../facets/breakdown.js";
import { facetBar } from "../facets/facet_bar.js";
import { measureCells } from "../facets/figure_cells.js";
import { reviewNote } from "../facets/reviews.js";
import { sliceTable } from "../facets/slice_table.js";
import { pageLink, viewLink } from "../navigation/links.js";
import { routeLink } from "../navigation/route.js";
import { urlState } from "../navigation/url_state.js";
import { estimateOf, evalMeans } from "../statistics/samples.js";
import { blockButton, sliceOptions } from "../widgets/block_button.js";
import { missingView } from "../widgets/messages.js";

/** @import { Catalogue, CatalogueExperiment, Metric, Row, View } from "../base/types.js" */

/** @typedef {{experiment: CatalogueExperiment, name: string, rows: Row[]}} Entrant */

const ROUNDING = 1e-12;

/** @param {Catalogue} catalogue @param {CatalogueExperiment} experiment @param {string} benchmark */
async function loadRows(catalogue, { key }, benchmark) {
  const choice = choicesOf(catalogue, key, key)?.[1];
  const side = choice && (await loadSide(choice, choice));
  return [...(side?.benchmarks.get(benchmark)?.evals.values() ?? [])].flat();
}

/** The best first. @param {Entrant[]} entrants @param {Metric} metric */
function standingsOf(entrants, metric) {
  const measured = entrants.map((each) => ({ ...each, estimate: estimateOf(evalMeans(each.rows, metric), metric) }));
  const rankOf = (/** @type {number} */ value) =>
    1 + measured.filter(({ estimate }) => estimate && metric.sign * (estimate.mean - value) > ROUNDING).length;
  return measured
    .map((each) => ({ ...each, rank: each.estimate && metric.sign ? rankOf(each.estimate.mean) : null }))
    .sort((a, b) => (a.rank ?? entrants.length + 1) - (b.rank ?? entrants.length + 1));
}

/** @param {ReturnType<typeof standingsOf>} standings @param {Metric} metric @param {string} benchmark */
function standingsTable(standings, metric, benchmark) {
  const where = urlState.pick(["where"]);
  const measures = measureCells(
    standings.map(({ estimate }) => estimate),
    metric.unit,
  );
  const rows = standings.map(({ experiment, name, estimate, rank }, at) => {
    const folder = experiment.group === benchmark ? null : benchmark;
    const href = pageLink(experiment.key) + routeLink("", { ...where, folder });
    return [
      el("td", "rank faint", String(rank ?? "")),
      el("th", { scope: "row", title: experiment.id }, el("a", { href }, name)),
      measures[at],
      el("td", "number", fixed(estimate?.n ?? 0, 0)),
    ];
  });
  const [first, second] = standings.filter(({ rank }) => rank).map(({ experiment }) => experiment.key);
  const compare = viewLink("compare", { base: second, new: first, benchmark, ...urlState.pick(["where", "by"]) });
  return [
    sliceTable("Leaderboard", ["#", "Experiment", capitalized(metric.label), "Evals"], rows),
    second && el("p", {}, el("a", { href: compare }, "Compare the top two")),
  ];
}

/** @returns {Promise<View>} */
export async function slicesView() {
  const [catalogue, benchmarks] = await Promise.all([loadCatalogue(), loadBenchmarks()]);
  const name = urlState.get("benchmark") ?? [...benchmarks.keys()][0] ?? "";
  const benchmark = benchmarks.get(name);
  if (!benchmark) return missingView("Benchmark not found", el("p", {}, `This site has no benchmark "${name}".`));
  const metric = benchmark.metrics.find((each) => each.name === benchmark.headline);
  const experiments = catalogue.experiments.filter(
    (each) => benchmark.groups.includes(each.group) && !each.isEarlierStep,
  );
  const loading = experiments.map(async (experiment) => ({
    experiment,
    name: benchmark.groups.length > 1 ? experiment.id : experiment.title,
    rows: await loadRows(catalogue, experiment, name),
  }));
  const entrants = (await Promise.all(loading)).filter(({ rows }) => rows.length);
  if (!metric || !entrants.length) {
    return missingView("Nothing to slice", el("p", {}, `${benchmark.title} has no graded attempts.`));
  }
  const all = entrants.flatMap(({ rows }) => rows);
  const [facets, results] = [facetBar(all, "attempts", true), el("div")];
  const title = `Slices of ${benchmark.title || "the results"}`;
  const update = () => {
    const slicing = facets.update();
    const left = entrants.map((each) => ({ ...each, rows: each.rows.filter(slicing.keeps) }));
    const contenders = standingsOf(
      left.filter(({ rows }) => rows.length),
      metric,
    );
    const isCounted = slicing.conditions.some(({ field }) => slicing.isOfOutcome(field));
    const by = slicing.by ?? (isCounted ? "verdict" : null);
    const kept = left.flatMap(({ rows }) => rows);
    const count = `${fixed(kept.length, 0)} of ${plural(all.length, "attempt")}. The harness's own totals are left out.`;
    setChildren(
      results,
      el("p", { class: "faint", role: "status" }, count),
      kept.length ? !isCounted && standingsTable(contenders, metric, name) : el("p", "empty", "Nothing matches."),
      reviewNote(kept),
      kept.length &&
        breakdown([{ title: benchmark.title, metric, contenders: isCounted ? left : contenders }], { ...slicing, by }),
    );
  };
  const crumbs = breadcrumbs(el("a", { href: "#/" }, "Overview"));
  const copy = blockButton(() => ["show", name, ...sliceOptions()]);
  return {
    title,
    node: el("div", {}, crumbs, el("div", "heading", el("h1", {}, title), copy), facets.node, results),
    update,
  };
}
