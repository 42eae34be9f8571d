// The part of a group that the matrix shows: one benchmark, and only the experiments that ran it.

import { inNaturalOrder } from "../base/collections.js";
import { el } from "../base/dom.js";
import { plural } from "../base/wording.js";
import { routeLink } from "../navigation/route.js";
import { navigate, urlState } from "../navigation/url_state.js";

/** @import { Row } from "../base/types.js" */

const ALL = "*";

/**
 * The URL's benchmark, or its folder's, or else the one that most experiments ran. Null if the group lacks the URL's.
 * @param {{key: string, title: string, evals: Map<string, Row[]>}[]} members @param {(id: string) => string} benchmarkOf
 */
export function chosenPart(members, benchmarkOf) {
  const all = Map.groupBy(new Set(members.flatMap(({ evals }) => [...evals.keys()])), benchmarkOf);
  const ran = (/** @type {string[]} */ ids) => members.filter(({ evals }) => ids.some((id) => evals.has(id)));
  const choices = inNaturalOrder([...all], ([name]) => name).map(([name, ids]) => ({
    name,
    evals: ids.length,
    experiments: ran(ids).length,
  }));
  const [widest] = choices.toSorted((a, b) => b.experiments - a.experiments || b.evals - a.evals);
  const folder = urlState.get("folder");
  const ofFolder = folder !== null && choices.length > 1 ? benchmarkOf(`${folder}/`) : null;
  const chosen =
    urlState.get("benchmark") ?? (ofFolder === null ? (widest?.name ?? ALL) : all.has(ofFolder) ? ofFolder : ALL);
  if (chosen !== ALL && !all.has(chosen)) return null;
  // So that clearing the folder does not lead to another benchmark.
  if (ofFolder !== null && urlState.get("benchmark") === null)
    urlState.set({ benchmark: chosen, folder: folder === chosen ? null : folder }, true);
  const byBenchmark = new Map([...all].filter(([name]) => chosen === ALL || name === chosen));
  return { chosen, choices, byBenchmark, experiments: ran([...byBenchmark.values()].flat()) };
}

/** @param {NonNullable<ReturnType<typeof chosenPart>>} part @param {string} group */
export function benchmarkPicker({ chosen, choices }, group) {
  const option = (/** @type {string} */ value, /** @type {string} */ words) =>
    el("option", { value, selected: value === chosen }, words);
  const change = (/** @type {any} */ event) =>
    navigate(routeLink("matrix", { group, benchmark: event.target.value, ...urlState.pick(["only", "differ", "q"]) }));
  return el(
    "select",
    { id: "pick-benchmark", "aria-label": "Benchmark", change },
    choices.map(({ name, evals }) => option(name, `${name || "Other evals"} (${plural(evals, "eval")})`)),
    option(ALL, "All benchmarks"),
  );
}
