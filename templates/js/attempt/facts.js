// The facts beside an attempt: its other tries, usage, scores and run.

import { el, factList } from "../base/dom.js";
import { currentShell } from "../base/site.js";
import { duration, fixed, moment, money, scoreText } from "../base/wording.js";
import { asText, listOf, numberOf, objectOf, oneLine } from "../data/values.js";
import { sideLink, viewLink } from "../navigation/links.js";
import { isFlaky } from "../statistics/tries.js";
import { flakyTag, tryMarks } from "../widgets/verdicts.js";

/** @import { Attempt, Child, Json } from "../base/types.js" */

const MOST_FACTS_UNFOLDED = 7;

/** @param {Attempt} attempt */
export function usageFacts({ record, extras }) {
  const usage = objectOf(record.usage);
  const count = (/** @type {string} */ key) =>
    typeof usage[key] === "number" && !usage.evalpress?.[`${key}NotMeasured`] && fixed(usage[key], 0);
  const cost = numberOf(usage.costUSD) ?? numberOf(record.estimatedCostUSD);
  return factList([
    ["Time", !extras.durationNotMeasured && duration(numberOf(record.durationMs))],
    ["Cost", cost !== null && (numberOf(usage.costUSD) === null ? `${money(cost, true)} (estimate)` : money(cost))],
    ["Input tokens", count("inputTokens")],
    ["Output tokens", count("outputTokens")],
    ["Cache reads", usage.cacheReadTokens && count("cacheReadTokens")],
    ["Cache writes", usage.cacheWriteTokens && count("cacheWriteTokens")],
    ["Requests", count("requests")],
  ]);
}

/** @param {Attempt} attempt */
function groupOf(attempt) {
  return attempt.snapshot.experimentId.replace(/\/?[^/]*$/, "");
}

/** @param {Attempt} attempt */
function otherTries(attempt) {
  const { locator, id } = attempt.record;
  const tries = attempt.tries.map(([number, outcome, locator]) => ({
    attempt: number,
    outcome: locator === attempt.record.locator ? attempt.outcome : outcome,
    locator,
  }));
  const contrast = tries.find((other) => other.outcome !== attempt.outcome);
  return el(
    "div",
    "stack",
    tries.length && el("div", {}, tryMarks(tries, locator), isFlaky(tries) && flakyTag()),
    contrast &&
      el(
        "a",
        { href: sideLink(locator, contrast.locator) },
        `Beside attempt ${contrast.attempt} (${contrast.outcome})`,
      ),
    el(
      "a",
      { href: viewLink("eval", { group: groupOf(attempt), id, run: attempt.snapshot.key }) },
      "Across experiments and time",
    ),
  );
}

/** @param {[string, Json]} entry @returns {[string, Child]} */
function scoreFact([name, score]) {
  const { value, direction, detail } = Object.hasOwn(objectOf(score), "value") ? score : objectOf({ value: score });
  const note = [direction === "lower" && "lower is better", oneLine(detail, 400)].filter(Boolean).join(", ");
  const text = typeof value === "number" ? scoreText(value) : oneLine(value);
  return [name, el("span", {}, text, note && el("small", {}, ` ${note}`))];
}

/** @param {Json} phase @returns {[string, Child]} */
function phaseFact(phase) {
  return [oneLine(phase?.name), duration(numberOf(phase?.durationMs)) + (phase?.failed ? ", failed" : "")];
}

/** @param {Attempt} attempt */
export function attemptFacts(attempt) {
  const { record, extras, snapshot, isCarried } = attempt;
  const started = moment(asText(record.startedAt) || snapshot.startedAt);
  const labels = Object.entries(objectOf(extras.metadata)).slice(0, 20);
  const sections = Object.entries({
    "This eval": !currentShell()?.onlyRoute && otherTries(attempt),
    Usage: usageFacts(attempt),
    Scores: factList(Object.entries(objectOf(extras.scores)).map(scoreFact)),
    Phases: factList(listOf(record.phases).map(phaseFact)),
    Labels: factList(labels.map(([name, value]) => [name, oneLine(value, 120)])),
    Run: factList([
      ["Agent", snapshot.agent],
      ["Model", snapshot.model],
      ["Started", isCarried ? `${started}, carried from an earlier run` : started],
      ["Locator", el("code", {}, record.locator)],
    ]),
  });
  return el(
    "aside",
    { "aria-label": "About this attempt" },
    sections.map(([name, body]) => body && factSection(name, body)),
  );
}

/** On a narrow screen the facts stand above the transcript, so long ones start folded. @param {string} name @param {HTMLElement} body */
function factSection(name, body) {
  const isFolded = matchMedia("(max-width: 900px)").matches && body.querySelectorAll("dt").length > MOST_FACTS_UNFOLDED;
  return el(
    "section",
    {},
    isFolded ? el("details", {}, el("summary", {}, el("b", {}, name)), body) : [el("h2", {}, name), body],
  );
}
