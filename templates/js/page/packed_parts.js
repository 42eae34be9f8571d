// Puts in the page what was too large to come with it: a long table of totals, and charts and tables of many steps.

import { el, setChildren } from "../base/dom.js";
import { siteLink } from "../base/site.js";
import { quantity } from "../base/wording.js";
import { loadPack } from "../data/packs.js";
import { loadFailure } from "../widgets/messages.js";
import { pagePart } from "../widgets/page_part.js";

/** @typedef {[key: string, title: string, page: string, measures: [name: string, isLowerBetter: boolean, n: number | null][]]} Benchmark */
/** @typedef {[value: string, text: string, interval: string]} Figure */

/** As macros/totals.html draws a short one. @param {HTMLElement} holder @param {Benchmark[]} benchmarks @param {Figure[]} figures */
function totalsTable(holder, benchmarks, figures) {
  const table = /** @type {HTMLTableElement} */ (holder.querySelector("template")?.content.querySelector("table"));
  const [hasBenchmarks, hasEvals] = ["benchmark", "evals"].map((key) => table.querySelector(`[data-sort=${key}]`));
  const body = el("tbody");
  let place = 0;
  for (const [key, title, page, measures] of benchmarks) {
    for (const [at, [name, isLowerBetter, n]] of measures.entries()) {
      const [value, text, interval] = figures[place++] ?? [];
      const arrow = isLowerBetter ? [" ", el("abbr", { title: "Lower is better" }, "↓")] : [];
      const cells = [
        hasBenchmarks && el("td", { "data-text": title }, page ? el("a", { href: siteLink(page) }, title) : title),
        el("th", { scope: "row", "data-text": name }, name, arrow),
        el("td", { class: "number", "data-value": value }, text),
        el("td", "number faint", interval),
        hasEvals && el("td", { class: "number", "data-value": n }, quantity(n)),
      ];
      body.append(el("tr", { id: at ? null : `total-${key}` }, cells));
    }
  }
  table.tBodies[0]?.replaceWith(body);
  return table.parentElement;
}

/** @param {HTMLElement} holder */
export async function fillFromPacks(holder) {
  try {
    const [first, figures] = await Promise.all((holder.dataset.packs ?? "").split(" ").map(loadPack));
    setChildren(holder, figures ? totalsTable(holder, first, figures) : pagePart(first));
  } catch (error) {
    holder.prepend(loadFailure(error));
  }
}
