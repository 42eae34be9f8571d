// Whether a difference is real, in a word, in figures and drawn.

import { countBy } from "../base/collections.js";
import { el, svg } from "../base/dom.js";
import { capitalized, change, figure, fixed, placesFor, plural } from "../base/wording.js";
import { detectable, judgementOf, JUDGEMENTS, overall } from "../statistics/difference.js";

/** @import { Difference } from "../statistics/difference.js" */
/** @import { Pair } from "./pair.js" */

/** @param {string} judgement */
export function toneOf(judgement) {
  return judgement === "better" ? "passed" : judgement === "worse" ? "failed" : "skipped";
}

/** Rounded to what the interval supports. @param {Difference} difference */
export function differenceWords({ metric: { unit }, base, next, estimate: { mean, low, high }, pValue }) {
  const hasInterval = low !== null && high !== null;
  const places = hasInterval && unit !== "rate" ? placesFor((high - low) / 2, unit) : null;
  return {
    base: figure(base, unit, places),
    next: figure(next, unit, places),
    change: change(mean, unit, places),
    interval: hasInterval ? `${change(low, unit, places)} to ${change(high, unit, places)}` : "",
    test: pValue === null ? "" : pValue < 0.001 ? "p < 0.001" : `p = ${fixed(pValue, 3)}`,
  };
}

/** @param {Difference} difference */
function differenceChart({ metric, estimate: { mean: centre, low, high } }) {
  if (low === null || high === null) return null;
  const reach = Math.max(metric.unit === "rate" ? 0.05 : 0, Math.abs(low), Math.abs(high)) * 1.15;
  const x = (/** @type {number} */ value) => 150 + (value / reach) * 140;
  const [left, right] = !metric.sign
    ? ["lower", "higher"]
    : metric.sign > 0
      ? ["worse", "better"]
      : ["better", "worse"];
  const word = (/** @type {number} */ at, /** @type {string} */ anchor, /** @type {string} */ text) =>
    svg("text", { x: at, y: 42, "text-anchor": anchor }, text);
  return svg(
    "svg",
    { viewBox: "0 0 300 46", "aria-hidden": "true" },
    svg("path", { d: "M10 16H290M150 3V29" }),
    svg("path", { class: "interval", d: `M${x(low)} 16H${x(high)}` }),
    svg("circle", { cx: x(centre), cy: 16, r: 5 }),
    [word(10, "start", left), word(150, "middle", "0"), word(290, "end", right)],
  );
}

/** How large a change would have shown, if none did. @param {Difference[]} differences */
function reach(differences) {
  const tested = differences.filter(({ pValue }) => pValue !== null);
  if (tested.some((each) => judgementOf(each) !== "within noise")) return "";
  const byUnit = Map.groupBy(tested.filter(detectable), ({ metric }) => metric.unit);
  const [unit, own] = [...byUnit].sort((a, b) => b[1].length - a[1].length)[0] ?? ["", []];
  if (!own.length) return "";
  const sizes = own.map((each) => detectable(each) ?? 0);
  const ends = new Set([Math.min(...sizes), Math.max(...sizes)].map((size) => change(size, unit).replace("+", "")));
  const amount = [...ends].join(" to ") + (unit === "rate" ? " points" : "");
  return `It could have seen a change of about ${amount}${ends.size > 1 ? ", depending on the benchmark" : ""}.`;
}

/** @param {Difference} difference */
function pooledLine(difference) {
  const [{ metric, estimate }, words] = [difference, differenceWords(difference)];
  const size = `${words.change}${metric.unit === "rate" ? " points" : ""}`;
  const test = [words.interval && `95% interval ${words.interval}`, words.test].filter(Boolean).join("; ");
  const figures = `${metric.label} ${words.base} → ${words.next} on ${plural(estimate.n, "shared eval")}`;
  return el(
    "p",
    {},
    el("b", {}, `Pooled slice, ${judgementOf(difference)}`),
    `: ${figures}: ${size} (${test}). ${reach([difference])}`,
  );
}

/** @param {Pair} pair */
function pairingNote({ moved, unpaired, differences }) {
  const where = differences.length > 1 ? ` of ${unpaired.join(", ")}` : "";
  const notes = [
    unpaired.length > 0 && `The runs have other questions under the same ids${where}, so the test is unpaired.`,
    moved > 0 && `Paired by the question's text, under another id: ${plural(moved, "eval")}.`,
  ].filter(Boolean);
  return notes.length > 0 && el("p", "faint", notes.join(" "));
}

/** @param {Difference} difference @param {number} evals How many either side has. @param {boolean} hasAttempts */
function oneDifference(difference, evals, hasAttempts) {
  const [{ metric, estimate, pValue, isTooFew }, words] = [difference, differenceWords(difference)];
  const leftOut = evals > estimate.n ? `; ${fixed(evals - estimate.n, 0)} left out` : "";
  const basis = estimate.n
    ? `on ${plural(estimate.n, "shared eval")}${leftOut}`
    : hasAttempts
      ? "unpaired"
      : "from totals, unpaired";
  const notes = [
    `${metric.label} ${words.base} → ${words.next} ${basis}${words.test && ` (${words.test})`}.`,
    isTooFew && "That is too few evals to tell a change from noise.",
    pValue === null && "Without standard errors, it cannot be told from noise.",
    !metric.sign && "It is not known whether higher is better.",
    metric.sign < 0 && "Lower is better.",
    reach([difference]),
  ];
  const size = el("b", {}, words.change, metric.unit === "rate" && " points");
  return [
    el("p", {}, size, words.interval && `, 95% interval ${words.interval}`),
    el("p", "faint", notes.filter(Boolean).join(" ")),
  ];
}

/** @param {Difference[]} differences */
function manyDifferences(differences) {
  const counts = countBy(differences, judgementOf);
  const listed = JUDGEMENTS.filter((word) => counts.has(word)).map(
    (word) => `${fixed(counts.get(word) ?? 0, 0)} ${word}`,
  );
  return [
    el("p", {}, el("b", {}, plural(differences.length, "benchmark")), `: ${listed.join(", ")}`),
    el(
      "p",
      "faint",
      `Worse on any benchmark counts as worse. The p-values have Holm's correction. ${reach(differences)}`.trim(),
    ),
  ];
}

/** @param {Pair} pair */
export function judgementBox(pair) {
  const { differences, pooled, before, after } = pair;
  const [judgement, only] = [overall([...differences, ...pooled]), differences.length === 1 && differences[0]];
  const body = only
    ? oneDifference(only, new Set([...before.keys(), ...after.keys()]).size, pair.unpaired.length > 0)
    : manyDifferences(differences);
  return el(
    "div",
    `judgement ${toneOf(judgement)}`,
    el("div", {}, el("h2", {}, capitalized(judgement)), body, pooled.map(pooledLine), pairingNote(pair)),
    only && differenceChart(only),
  );
}
