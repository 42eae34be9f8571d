// Sorts the evals of two runs by how their results changed.

import { scoreText } from "../base/wording.js";
import { isRate, scoresOf, valuesOf } from "../data/measures.js";
import { mean } from "../statistics/estimates.js";
import { evalRate, OUTCOMES, tellingTry } from "../statistics/tries.js";

/** @import { Row } from "../base/types.js" */
/** @import { Pair } from "./pair.js" */

/** As `evalpress compare` lists them. @param {Map<string, Row[]>} before @param {Map<string, Row[]>} after */
export function verdictChanges(before, after) {
  /** @type {Record<string, string[]>} */
  const changes = { missing: [...before.keys()].filter((id) => !after.has(id)) };
  for (const [id, now] of after) {
    const was = before.get(id);
    const kind = was ? verdictChange(was, now) : "added";
    if (kind) (changes[kind] ??= []).push(id);
  }
  return changes;
}

/** @param {Row[]} before @param {Row[]} after */
function verdictChange(before, after) {
  const [was, now, outcome] = [evalRate(before), evalRate(after), tellingTry(after)?.outcome];
  if (was === null || now === null) return "not_graded";
  if (now > was) return was === 0 ? "fixed" : "improved";
  if (now < was) return now === 0 ? "broke" : "worsened";
  return outcome === tellingTry(before)?.outcome ? null : `now_${outcome}`;
}

/** As in `bleu 31.2 → 28`; empty if none moved. @param {Row[]} was @param {Row[]} now */
export function movedScores(was, now) {
  const names = new Set([...was, ...now].flatMap((row) => row.scores.map(([name]) => name)));
  const moves = [...(was.length && now.length ? names : [])].flatMap((name) => {
    const means = [scoresOf(was, name), scoresOf(now, name)].map((values) => (values.length ? mean(values) : null));
    return means[0] === means[1] ? [] : `${name} ${means.map(scoreText).join(" → ")}`;
  });
  return moves.join(", ");
}

/** @param {Row[]} was @param {Row[]} now */
function haveSameOutcomes(was, now) {
  const share = (/** @type {Row[]} */ tries, /** @type {string} */ outcome) =>
    tries.filter((row) => row.outcome === outcome).length / tries.length;
  return OUTCOMES.every((outcome) => share(was, outcome) === share(now, outcome));
}

/** What repeats and earlier runs say of an eval that broke. @param {Row[]} was With its earlier runs' attempts. @param {Row[]} now */
function kindOfBreakage(was, now) {
  // A carried attempt is in several runs, under one locator.
  const passes = valuesOf([...new Map(was.map((row) => [row.locator, row])).values()], "pass_rate");
  return passes.includes(0)
    ? "flipping"
    : passes.length + valuesOf(now, "pass_rate").length > 2
      ? "new_failures"
      : "broke";
}

/** Every eval whose result is not the same in both, under at least one heading. @param {Pair} pair @param {Map<string, Row[]>} history By the base's ids. */
export function listedChanges({ before, after, metricOfEval }, history) {
  const changes = verdictChanges(before, after);
  for (const id of changes.broke?.splice(0) ?? []) {
    const was = before.get(id) ?? [];
    (changes[kindOfBreakage([...(history.get(was[0]?.id ?? id) ?? []), ...was], after.get(id) ?? [])] ??= []).push(id);
  }
  changes.not_graded = (changes.not_graded ?? []).filter(
    (id) => !haveSameOutcomes(before.get(id) ?? [], after.get(id) ?? []),
  );
  const listed = new Set(Object.values(changes).flat());
  const moves = [];
  for (const [id, now] of after) {
    const [was, metric] = [before.get(id) ?? [], metricOfEval.get(id)];
    const move = metric && !isRate(metric.name) && mean(valuesOf(now, metric.name)) - mean(valuesOf(was, metric.name));
    if (move) moves.push({ id, size: Math.abs(move), gain: move * metric.sign });
    else if (!listed.has(id) && (!haveSameOutcomes(was, now) || movedScores(was, now))) (changes.other ??= []).push(id);
  }
  for (const { id, gain } of moves.sort((a, b) => b.size - a.size)) {
    (changes[gain < 0 ? "got_worse" : gain > 0 ? "got_better" : "moved"] ??= []).push(id);
  }
  return changes;
}
