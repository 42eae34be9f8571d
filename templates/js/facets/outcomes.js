// Fields that tell how an attempt went give counts, and no rate. It mirrors evalpress/query/finding/outcomes.py.

import { isFailure } from "../data/rows.js";
import { isOfRun, readerOf } from "./vocabulary.js";

/** @import { Row } from "../base/types.js" */

const GRADES = ["verdict", "grader_verdict", "exam_score"];

/** A grade, or a field that only failures have, or that just the passes have. @param {string} field @param {Row[][]} experiments Whole ones. */
export function isOfOutcome(field, experiments) {
  if (GRADES.includes(field) || field.startsWith("score.")) return true;
  if (isOfRun(field)) return false;
  const read = readerOf(field);
  const has = (/** @type {Row} */ row) => read(row).length > 0;
  const rows = experiments.filter((own) => own.some(has)).flat();
  const [passes, failures] = [rows.filter((row) => row.outcome === "passed"), rows.filter(isFailure)];
  if (!passes.length || !failures.length) return false;
  return failures.some(has) ? !passes.some(has) : passes.every(has);
}

/** @param {Row[]} rows */
export function countOf(rows) {
  return { attempts: rows.length, failures: rows.filter(isFailure).length };
}
