// What is said of an attempt before its artifacts: the verdict's reason, the case and the assertions.

import { el, factList, lazyDetails } from "../base/dom.js";
import { scoreText } from "../base/wording.js";
import { assertionsOf, sourceIndexOf } from "../data/attempts.js";
import { asText, objectOf, oneLine } from "../data/values.js";
import { urlState } from "../navigation/url_state.js";
import { returnToTarget } from "../widgets/lazy_blocks.js";
import { foldedProse, textBlock } from "../widgets/text_block.js";
import { outcomeSymbol } from "../widgets/verdicts.js";
import { differenceTable } from "./difference_table.js";
import { compactText, structureOf } from "./differences.js";

/** @import { Attempt, Json } from "../base/types.js" */
/** @import { UrlState } from "../navigation/url_state.js" */

const MOST_ASSERTIONS_UNFOLDED = 4;
const CASE_LINES = 4;
// From the most telling kind of line to the least. A colour code may stand before one.
const FAILING_TEST = [
  /^E {2,}\S|Assertion(?:Failed)?Error|panicked at/m,
  /(?:\b|\dm)FAIL(?:ED)?\b|^\s*(?:[✕✗✘×●]|not ok) /m,
];

/** The assertion that decided a failure, chosen as `row_of` in Python chooses it. @param {Attempt} attempt */
function decidingAssertion(attempt) {
  const { verdict, error } = attempt.record;
  if (verdict === "passed" || verdict === "skipped" || (verdict === "errored" && error)) return undefined;
  const failed = assertionsOf(attempt).filter((assertion) => assertion.passed === false);
  return failed.find((assertion) => assertion.severity === "gate") ?? failed[0];
}

/** Where there is no verdict, a judge's words on its score stand in for the reason. @param {Attempt} attempt @returns {Json} */
function explainedScore(attempt) {
  const named = Object.entries(objectOf(attempt.extras.scores)).map(([name, score]) => ({ ...objectOf(score), name }));
  const measured = assertionsOf(attempt).map(({ name, score, detail }) => ({ name, value: score, detail }));
  return [...named, ...measured].find((/** @type {Json} */ score) => score.detail);
}

/** @param {Attempt} attempt */
function reasonBox(attempt) {
  const { record, graderOutcome: outcome } = attempt;
  const deciding = decidingAssertion(attempt);
  const judged = outcome === "ungraded" ? explainedScore(attempt) : undefined;
  const texts = [
    deciding?.detail,
    record.error,
    judged?.detail ?? record.skipReason ?? (outcome === "ungraded" && "It ran, but has nothing to pass or fail."),
  ];
  const parts = [
    deciding && el("div", {}, "Assertion failed: ", el("b", {}, oneLine(deciding.name, 400))),
    judged &&
      el(
        "div",
        {},
        `${oneLine(judged.name)}: `,
        el("b", {}, typeof judged.value === "number" ? scoreText(judged.value) : oneLine(judged.value)),
      ),
    ...texts.map((text) => text && textBlock(text, { lines: 8, keeps: FAILING_TEST })),
    deciding && !texts.some(Boolean) && el("div", {}, "The harness gives no reason."),
    comparedBy(deciding) ?? (outcome === "failed" && comparedCase(attempt)),
  ];
  return parts.some(Boolean) && el("div", `reason ${outcome}`, parts);
}

/** @param {Json} assertion */
function comparedBy(assertion) {
  const sides = assertion?.evalpress?.compared;
  return sides ? differenceTable(sides.expected, sides.actual) : null;
}

/** @param {Attempt} attempt */
function structuredCase({ extras, reply }) {
  const [expected, actual] = [extras.target, extras.answer ?? reply].map(structureOf);
  return expected && actual && Array.isArray(expected) === Array.isArray(actual) ? { expected, actual } : null;
}

/** @param {Attempt} attempt */
function comparedCase(attempt) {
  const sides = structuredCase(attempt);
  return sides && differenceTable(sides.expected, sides.actual);
}

/** @param {Attempt} attempt */
function caseFacts(attempt) {
  const { extras, maths, reply } = attempt;
  const block = (/** @type {string} */ key, value = extras[key]) => {
    if (maths?.[key]) return foldedProse(maths[key], asText(value), { lines: CASE_LINES, className: "whole" });
    return asText(value) && textBlock(typeof value === "object" ? compactText(value) : value, { lines: CASE_LINES });
  };
  const isInBox =
    attempt.graderOutcome === "failed" && !decidingAssertion(attempt)?.evalpress?.compared && structuredCase(attempt);
  const facts = factList([
    ["Question", block("input")],
    ["Expected", !isInBox && block("target")],
    ["Answer", !isInBox && block("answer")],
    ["Last reply", !isInBox && block("reply", reply)],
  ]);
  facts?.classList.add("case");
  return facts;
}

/** @param {Attempt} attempt @param {Json} assertion @param {UrlState} state */
function assertionItem(attempt, assertion, state) {
  const { name, group, severity, score, threshold, detail, evidence, loc, passed } = assertion;
  const file = sourceIndexOf(attempt, assertion);
  const place = loc && `${asText(loc.file).split("/").at(-1)}:${loc.line}`;
  const sourceLink = urlState.anchor({
    tab: "source",
    [`${state.prefix}file`]: file || null,
    [`${state.prefix}line`]: loc?.line,
  });
  const link = el("a", sourceLink, place);
  // Following a link to the address on show changes nothing by itself.
  link.addEventListener(
    "click",
    () => link.href === location.href && returnToTarget(link.closest(".attempt, section")),
  );
  const isScored =
    typeof score === "number" &&
    !assertion.evalpress?.scoreNotMeasured &&
    (threshold !== undefined || score !== Number(passed));
  const facts = [
    isScored && `${scoreText(score)}${typeof threshold === "number" ? `, needs ${scoreText(threshold)}` : ""}`,
    severity === "soft" && "soft",
  ];
  const title = el("span", {}, group && el("span", "faint", `${oneLine(group)} › `), oneLine(name, 400));
  // The format has it pass, but a tick beside a score of 0 would mislead.
  const isOnlyMeasured = passed && isScored && severity === "soft" && typeof threshold !== "number";
  const line = el(
    "div",
    "line",
    outcomeSymbol(isOnlyMeasured ? "ungraded" : passed ? "passed" : "failed"),
    title,
    el("small", {}, facts.filter(Boolean).join(" · "), " ", place && (file < 0 ? place : link)),
  );
  const isDeciding = assertion === decidingAssertion(attempt);
  return el(
    "li",
    {},
    line,
    detail && !isDeciding && el("div", "more faint", textBlock(detail, { lines: 4 })),
    !isDeciding && comparedBy(assertion),
    evidence &&
      lazyDetails(
        "more",
        ["Evidence"],
        () => textBlock(evidence, { isCode: true, lines: 10, keeps: FAILING_TEST }),
        isDeciding || (!passed && Boolean(detail) && detail === decidingAssertion(attempt)?.detail),
      ),
  );
}

/** The failed ones first; of many, the rest are folded. @param {Attempt} attempt @param {UrlState} state */
function assertionList(attempt, state) {
  const all = assertionsOf(attempt).toSorted((a, b) => Number(Boolean(a.passed)) - Number(Boolean(b.passed)));
  const isToldByReason = (/** @type {Json} */ each) =>
    each === decidingAssertion(attempt) && !each.evidence && !each.loc && !each.score && !each.threshold;
  if (all.every(isToldByReason)) return null;
  const failed = all.filter((assertion) => !assertion.passed).length;
  const shown = all.length <= MOST_ASSERTIONS_UNFOLDED ? all.length : Math.min(failed, MOST_ASSERTIONS_UNFOLDED);
  const items = (/** @type {Json[]} */ assertions) =>
    assertions.map((assertion) => assertionItem(attempt, assertion, state));
  const counts = [
    failed > shown && `${failed - shown} more failed`,
    all.length > failed && `${all.length - failed} passed`,
  ];
  const rest =
    shown < all.length &&
    lazyDetails(
      "",
      [`Assertions: ${counts.filter(Boolean).join(", ")}`],
      () => el("ul", "assertions", items(all.slice(shown))),
      false,
    );
  const attributes = { class: "assertions", "aria-label": "Assertions" };
  return el("ul", attributes, items(all.slice(0, shown)), rest && el("li", {}, rest));
}

/** @param {Attempt} attempt @param {UrlState} state */
export function attemptSummary(attempt, state) {
  const description =
    attempt.record.description && el("div", "description", textBlock(attempt.record.description, { lines: 3 }));
  return el("div", "summary", description, reasonBox(attempt), caseFacts(attempt), assertionList(attempt, state));
}
