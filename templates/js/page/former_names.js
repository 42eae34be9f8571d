// Keeps a view's address working after the experiments or groups that it names have got other ids.

import { loadBenchmarks, loadCatalogue } from "../data/catalogue.js";
import { currentRoute, routeLink } from "../navigation/route.js";

/** @type {Map<string, ("formerKeys" | "formerIds" | "formerGroups")[]>} */
const NAMED_BY = new Map([
  ["base", ["formerKeys"]],
  ["new", ["formerKeys"]],
  ["scope", ["formerIds", "formerGroups"]],
  ["group", ["formerGroups"]],
  ["with", ["formerGroups"]],
  ["benchmark", ["formerGroups"]],
]);

/** Puts the current names into the address. */
export async function renameInAddress() {
  const [address, { parts, params }] = [location.hash, currentRoute()];
  if (![...NAMED_BY.keys()].some((name) => params.has(name))) return;
  const catalogue = await loadCatalogue();
  /** @type {Record<string, string>} */
  const changes = {};
  for (const [name, value] of params) {
    const formers = (NAMED_BY.get(name) ?? []).flatMap((kind) => catalogue[kind]);
    const current = formers.find(([former]) => former === value)?.[1];
    if (current !== undefined && !(name === "benchmark" && (await loadBenchmarks()).has(value)))
      changes[name] = current;
  }
  if (Object.keys(changes).length && address === location.hash) {
    history.replaceState(history.state, "", new URL(routeLink(parts.join("/"), changes, params), location.href));
  }
}
