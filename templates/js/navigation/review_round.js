// A round of reviewing: from a tab's first save until it leaves the attempts' pages.
// The list keeps the order that it had, since a corrected attempt drops out of a list of failures.

import { currentRoute } from "./route.js";

const ROUND = "evalpress-round";

/** The saves that are on their way. @type {Set<Promise<unknown>>} */
export const unanswered = new Set();

export function isInRound() {
  return unanswered.size > 0 || sessionStorage.getItem(ROUND) !== null;
}

export function endRoundIfLeft() {
  if (!["attempt", "side"].includes(currentRoute().parts[0] ?? "")) sessionStorage.removeItem(ROUND);
}

/** @param {string} list @param {{locator: string}[]} rows */
export function keepOrder(list, rows) {
  sessionStorage.setItem(ROUND, `${list}\n${[...new Set(rows.map((row) => row.locator))].join(" ")}`);
}

/** @param {string} list */
export function keptOrder(list) {
  const [kept, locators] = sessionStorage.getItem(ROUND)?.split("\n") ?? [];
  return kept === list ? locators?.split(" ").map((locator) => ({ locator })) : undefined;
}
