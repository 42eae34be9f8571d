// Brings to life what the page came with: its board, charts, sortable tables and list of attempts.

import { setChildren } from "../base/dom.js";
import { pageData, siteLink } from "../base/site.js";
import { namesView } from "../navigation/route.js";
import { urlState, UrlState } from "../navigation/url_state.js";
import { loadFailure } from "../widgets/messages.js";
import { sortableTable } from "../widgets/sorting.js";

/** @import { Panel } from "../base/types.js" */

/** @type {Panel[]} */
const pagePanels = [];
let areRankingsWired = false;

/** @param {HTMLElement} holder */
async function wireAttemptList(holder) {
  const { attemptList } = await import("../lists/attempt_list.js");
  const list = await attemptList(pageData().list);
  setChildren(holder, list.node);
  pagePanels.push(list);
  list.update?.();
  // A link further down the page may filter the list while it is off screen.
  const hasChanged = urlState.watcher(["verdict", "folder"]);
  hasChanged();
  addEventListener(
    "hashchange",
    () => hasChanged() && holder.getBoundingClientRect().top < 0 && holder.scrollIntoView(),
  );
}

/** @param {ParentNode} within */
function wireTables(within) {
  const tables = [...within.querySelectorAll("table")].filter((table) => table.dataset.sortable !== undefined);
  const panels = tables.map((table) => sortableTable(table, new UrlState(`${table.dataset.sortable}.`)));
  pagePanels.push(...panels);
  return panels;
}

/** @param {HTMLElement} holder */
async function wirePackedPart(holder) {
  await (await import("./packed_parts.js")).fillFromPacks(holder);
  for (const panel of wireTables(holder)) panel.update?.();
  // The browser looked for the address's row before it was there. Going there again makes it the `:target`.
  if (holder.contains(document.getElementById(location.hash.slice(1)))) location.replace(location.href);
}

/** Where a report is the front page, a link to the board or to a group means the overview. */
function leaveFrontReport() {
  const overview = document.querySelector("article")?.dataset.overview;
  if (overview && /^#(\/\?.|group-)/.test(location.hash)) location.replace(siteLink(overview + location.hash));
}

export async function wirePagePanels() {
  leaveFrontReport();
  wireTables(document);
  const holder = document.getElementById("attempt-list");
  await Promise.all([
    holder && wireAttemptList(holder).catch((error) => holder.prepend(loadFailure(error))),
    namesView() || wireRankings(),
  ]);
}

/** Not while a view covers the page: a link to an attempt should not pay for it. */
async function wireRankings() {
  if (areRankingsWired) return;
  areRankingsWired = true;
  try {
    await Promise.all([...document.querySelectorAll("div")].filter((each) => each.dataset.packs).map(wirePackedPart));
    if (document.querySelector("[data-block], .scroller.whole")) (await import("./page_tables.js")).finishTables();
    if (!document.querySelector("#board, .chart, [data-benchmark]")) return;
    const panels = (await import("../rankings/rankings.js")).wireRankings();
    pagePanels.push(...panels);
    await Promise.all(panels.map((panel) => panel.update?.()));
  } catch (error) {
    document.getElementById("page")?.prepend(loadFailure(error));
  }
}

export function updatePagePanels() {
  leaveFrontReport();
  for (const panel of pagePanels) panel.update?.();
  wireRankings();
}
