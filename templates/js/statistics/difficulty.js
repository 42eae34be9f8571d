// How hard each eval of a benchmark is, and which look wrong. It mirrors evalpress/query/finding/difficulty.py.

import { sameQuestions } from "../data/same_questions.js";
import { mean } from "./estimates.js";
import { evalRate } from "./tries.js";

/** @import { Row } from "../base/types.js" */

const FEWEST_AGREEING = 3;
const FEWEST_IN_A_HALF = 2;
const ROUNDING = 1e-12;

/**
 * @typedef {object} EvalLine
 * @property {string} key Its id in the first experiment that has the question.
 * @property {Row[][]} cells Each experiment's attempts.
 * @property {number} passed How many experiments passed it in any attempt.
 * @property {number} graded
 * @property {number | null} rate
 * @property {"same-wrong-answer" | "weaker-pass" | null} suspicion
 * @property {Row[]} evidence
 */

/** @param {Map<string, Row[]>[]} experiments Each one's attempts, by eval. @returns {EvalLine[]} */
export function evalLines(experiments) {
  const keys = sameQuestions(experiments.map((evals) => [...evals.values()].flat()));
  /** @type {Map<string, Row[][]>} */
  const found = new Map();
  const strengths = experiments.map((evals, at) => {
    for (const [id, tries] of evals) {
      const key = keys[at]?.get(id) ?? id;
      const cells = found.get(key) ?? experiments.map(() => []);
      cells[at] = tries;
      found.set(key, cells);
    }
    return mean([...evals.values()].flatMap((tries) => evalRate(tries) ?? []));
  });
  return [...found].map(([key, cells]) => lineOf(key, cells, strengths));
}

/** Sorts the hardest first. @param {EvalLine} one @param {EvalLine} other */
export function byHardness(one, other) {
  const difference = (one.rate ?? 2) - (other.rate ?? 2);
  return Math.abs(difference) > ROUNDING ? difference : other.graded - one.graded;
}

/** @param {string} key @param {Row[][]} cells @param {number[]} strengths @returns {EvalLine} */
function lineOf(key, cells, strengths) {
  const graded = cells.flatMap((tries, at) => {
    const rate = evalRate(tries);
    return rate === null ? [] : { tries, rate, strength: strengths[at] ?? 0 };
  });
  const agreeing = sameWrongAnswer(graded);
  const evidence = agreeing.length ? agreeing : weakerThatPass(graded);
  return {
    key,
    cells,
    passed: graded.filter(({ rate }) => rate > 0).length,
    graded: graded.length,
    rate: graded.length ? mean(graded.map(({ rate }) => rate)) : null,
    suspicion: agreeing.length ? "same-wrong-answer" : evidence.length ? "weaker-pass" : null,
    evidence,
  };
}

/** @typedef {{tries: Row[], rate: number, strength: number}} Graded */

/** @param {Row[]} rows */
function commonest(rows) {
  return [...Map.groupBy(rows, (row) => row.answer).values()].reduce((a, b) => (b.length > a.length ? b : a), []);
}

/** @param {Graded[]} graded */
function sameWrongAnswer(graded) {
  const isWrong = (/** @type {Row} */ row) => row.outcome === "failed" && row.answer && row.answer !== row.target;
  const most = commonest(
    graded.flatMap(({ tries, rate }) => (rate ? [] : commonest(tries.filter(isWrong)).slice(0, 1))),
  );
  return most.length >= FEWEST_AGREEING && 2 * most.length > graded.length ? most : [];
}

/** @param {Graded[]} graded */
function weakerThatPass(graded) {
  const ordered = graded.map(({ strength }) => strength).sort((a, b) => a - b);
  const middle = ((ordered[ordered.length >> 1] ?? 0) + (ordered[(ordered.length - 1) >> 1] ?? 0)) / 2;
  const stronger = graded.filter(({ strength }) => strength - middle > ROUNDING);
  const weaker = graded.filter(({ strength }) => middle - strength > ROUNDING);
  const passes = weaker.flatMap(({ tries }) => tries.find((row) => row.outcome === "passed") ?? []);
  const isOdd = Math.min(stronger.length, passes.length) >= FEWEST_IN_A_HALF && 2 * passes.length >= weaker.length;
  return isOdd && !stronger.some(({ rate }) => rate) ? passes : [];
}
