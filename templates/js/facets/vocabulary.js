// The fields that rows have, under the names of evalpress/query/finding/vocabulary.py.

import { inNaturalOrder } from "../base/collections.js";
import { scoreOf } from "../data/rows.js";

/** @import { Row, Value } from "../base/types.js" */

/** @type {Value[]} */
const NO_VALUES = [];
const PREFIXES = ["meta.", "score.", "flag."];
/** @type {Map<string, (row: Row) => Value | null>} */
const RUN_COLUMNS = new Map(
  Object.entries({
    experiment: (/** @type {Row} */ row) => row.source.experimentId,
    agent: (/** @type {Row} */ row) => row.source.agent,
    model: (/** @type {Row} */ row) => row.source.model,
    started_at: (/** @type {Row} */ row) => row.source.startedAt,
    completed_at: (/** @type {Row} */ row) => row.source.completedAt,
    early_exit: (/** @type {Row} */ row) => row.source.stopsAtFirstPass,
  }),
);
/** @type {Record<string, (row: Row) => Value | null>} */
const ROW_COLUMNS = {
  eval: (row) => row.id,
  attempt: (row) => row.attempt,
  verdict: (row) => row.outcome,
  grader_verdict: (row) => row.graderOutcome || row.outcome,
  duration_ms: (row) => row.durationMs,
  input_tokens: (row) => row.inputTokens,
  output_tokens: (row) => row.outputTokens,
  cache_read_tokens: (row) => row.cacheReadTokens,
  cache_write_tokens: (row) => row.cacheWriteTokens,
  cost_usd: (row) => (row.costIsEstimate ? null : row.cost),
  estimated_cost_usd: (row) => (row.costIsEstimate ? row.cost : null),
  exam_score: (row) => row.examScore,
  locator: (row) => row.locator,
};
const COLUMNS = new Map([...RUN_COLUMNS, ...Object.entries(ROW_COLUMNS)]);
/** Every page says these already. */
const REPEATED_LABELS = ["label.model", "label.benchmark"];
/** Rows have these only in brief, or not at all. */
const TEXTS = ["reason", "description", "question", "answer", "target", "note"];

/** @param {string} field */
export function isOfRun(field) {
  return RUN_COLUMNS.has(field) || field.startsWith("flag.") || field.startsWith("label.");
}

/** Gives a row's values: none, one or several. @param {string} field A full name. @returns {(row: Row) => Value[]} */
export function readerOf(field) {
  const column = field.startsWith("score.")
    ? (/** @type {Row} */ row) => scoreOf(row, field.slice("score.".length))
    : COLUMNS.get(field);
  if (column) {
    return (row) => {
      const value = column(row);
      return value === null || value === "" ? NO_VALUES : [value];
    };
  }
  if (isOfRun(field)) return (row) => row.pack.flags[field] ?? NO_VALUES;
  return ({ pack, place }) => {
    const facet = pack.facets[field];
    return facet?.[0][facet[1][place] ?? 0] ?? NO_VALUES;
  };
}

/** @param {Row[]} rows */
export function vocabularyOf(rows) {
  const packs = [...new Set(rows.map((row) => row.pack))];
  // A field that one run withholds would look absent there, and give wrong figures.
  const withheld = new Set([...TEXTS, ...packs.flatMap((pack) => pack.withheld)]);
  const packed = new Set(packs.flatMap((pack) => [...Object.keys(pack.facets), ...Object.keys(pack.flags)]));
  const isKnown = (/** @type {string} */ name) =>
    packed.has(name) ||
    withheld.has(name) ||
    COLUMNS.has(name) ||
    ["tool", "tag"].includes(name) ||
    (name.startsWith("score.") && rows.some((row) => readerOf(name)(row).length));
  const isAlsoFlag = (/** @type {string} */ name) =>
    name.startsWith("label.") && packed.has(name.replace("label.", "flag."));
  const amounts = ["duration_ms", "input_tokens", "output_tokens"];
  return {
    /** Those worth a control: metadata first. */
    offered: [
      ...inNaturalOrder([...packed], (name) => `${name.startsWith("meta.") ? 0 : 1} ${name}`),
      ...(rows.some((row) => row.graderOutcome) ? ["grader_verdict"] : []),
      ...amounts,
    ].filter((name) => !withheld.has(name) && !REPEATED_LABELS.includes(name) && !isAlsoFlag(name)),
    /** Throws an error for the reader if the name will not do. @param {string} name */
    fullName(name) {
      const whole = name.replace(/^score:/, "score.");
      const [found = `label.${name}`, ...others] = isKnown(whole)
        ? [whole]
        : PREFIXES.map((each) => each + name).filter(isKnown);
      if (!isKnown(found)) throw new Error(`No attempt here has a field "${name}".`);
      if (others.length) throw new Error(`"${name}" could be ${[found, ...others].join(" or ")}.`);
      if (withheld.has(found)) throw new Error(`The site cannot slice by ${found}. The terminal can.`);
      return found;
    },
  };
}

/** @typedef {ReturnType<typeof vocabularyOf>} Vocabulary */
