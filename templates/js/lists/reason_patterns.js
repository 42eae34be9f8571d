// Gives failures whose reasons are alike one pattern.

import { countBy } from "../base/collections.js";

/** @import { Row } from "../base/types.js" */

export const NO_REASON = "No reason given";
const EXPECTED_AND_GOT = /\b(expected) .*?([,;] (?:but )?(?:got|received|answered)) .*/i;
const VALUE_IN_REASON = /"[^"]*"|\B'[^']*'\B|\b(?:0x[\da-f]+|\d+(?:[.,]\d+)*)\b/g;

/** Reasons that differ only in a number or a quoted value are one; those still alone go by their first sentence, then by what precedes a colon. @param {{row: Row, pattern: string}[]} failures */
export function groupFailures(failures) {
  for (const listed of failures) {
    const general = listed.row.reason.replace(EXPECTED_AND_GOT, "$1 …$2 …").replace(VALUE_IN_REASON, "…");
    listed.pattern = general || NO_REASON;
  }
  for (const rest of [/(\.) .*/, /(:) .*/]) {
    const counts = countBy(failures, (listed) => listed.pattern);
    for (const listed of failures) {
      if (counts.get(listed.pattern) === 1) listed.pattern = listed.pattern.replace(rest, "$1 …");
    }
  }
  /** @type {Map<string, string | null>} */
  const onlyReason = new Map();
  for (const { pattern, row } of failures) {
    onlyReason.set(pattern, !onlyReason.has(pattern) || onlyReason.get(pattern) === row.reason ? row.reason : null);
  }
  for (const listed of failures) listed.pattern = onlyReason.get(listed.pattern) || listed.pattern;
}
