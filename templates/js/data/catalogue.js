// The site's experiments and their runs, with where their rows are.

import { pageData } from "../base/site.js";
import { loadPack } from "./packs.js";
import { standingTest } from "./rows.js";

/** @import { Benchmark, Catalogue, CatalogueSnapshot, Total } from "../base/types.js" */

/** @returns {Promise<Catalogue>} */
export function loadCatalogue() {
  return loadPack(pageData().catalogue);
}

/** @returns {Promise<Map<string, Benchmark>>} */
export async function loadBenchmarks() {
  return new Map(await loadPack((await loadCatalogue()).benchmarks));
}

/** @param {CatalogueSnapshot} run @returns {Promise<Total[]>} */
async function totalsOf(run) {
  if (!run.totals) return [];
  const [namesPack, values, errors] = (await loadPack(run.totals[0]))[run.totals[1]];
  /** @type {[string, string, number | null][]} */
  const names = await loadPack(namesPack);
  return names.map(([benchmark, name, n], at) => ({ run, benchmark, name, value: values[at], stderr: errors[at], n }));
}

/** Each benchmark's totals, from the first run that has any, or from each repeat. @param {CatalogueSnapshot[]} runs */
export async function loadTotals(runs) {
  const packed = await Promise.all(runs.map(totalsOf));
  /** @type {Map<string, Total[]>} */
  const found = new Map();
  const stands = standingTest();
  for (const [at, run] of runs.entries()) {
    for (const total of packed[at] ?? []) {
      if (stands(run, total.benchmark)) found.set(total.benchmark, [...(found.get(total.benchmark) ?? []), total]);
    }
  }
  return found;
}

/** What an experiment's or a snapshot's key stands for. @param {Catalogue} catalogue @param {string | null} named */
export function runOf(catalogue, named) {
  const key = catalogue.formerKeys.find(([former]) => former === named)?.[1] ?? named;
  const experiment = catalogue.experiments.find((each) => each.key === key?.split("/")[0]);
  const keys = experiment?.key === key ? experiment.current : [key];
  const sources = experiment?.snapshots.filter((snapshot) => keys.includes(snapshot.key)) ?? [];
  return experiment && key && sources[0] ? { key, experiment, sources, newest: sources[0] } : null;
}

/** @typedef {NonNullable<ReturnType<typeof runOf>>} Run */
