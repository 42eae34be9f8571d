// Loads the rows of an experiment or a snapshot, and reads their columns.

import { inNaturalOrder, naturalKey } from "../base/collections.js";
import { loadPack } from "./packs.js";

/** @import { ListSource, Row } from "../base/types.js" */

/** @param {ListSource} source @param {string} pack @returns {Promise<Row[]>} */
async function loadRowPack(source, pack) {
  const columns = await loadPack(pack);
  return columns.id.map((/** @type {string} */ id, /** @type {number} */ at) => ({
    source,
    id,
    attempt: columns.attempt[at],
    outcome: columns.outcome[at],
    locator: columns.locator[at],
    reason: columns.reason[at],
    description: columns.description[at],
    durationMs: columns.duration_ms[at],
    inputTokens: columns.input_tokens[at],
    outputTokens: columns.output_tokens[at],
    cacheReadTokens: columns.cache_read_tokens[at],
    cacheWriteTokens: columns.cache_write_tokens[at],
    cost: columns.cost_usd[at],
    costIsEstimate: columns.cost_is_estimate[at],
    examScore: columns.exam_score[at],
    scores: columns.scores[at],
    graderOutcome: columns.grader_outcome[at],
    question: columns.question[at],
    target: columns.target[at],
    answer: columns.answer[at],
    cluster: columns.cluster?.[at] ?? 0,
    pack: columns,
    place: at,
  }));
}

/**
 * Makes a test of whether a run stands for an eval or a benchmark, to be asked of the newest run first.
 * It mirrors `newest_of` in evalpress/query/pools.py.
 */
export function standingTest() {
  /** @type {Map<string, {last: ListSource, stands: boolean, repeats: (string | undefined)[]}>} */
  const seen = new Map();
  return (/** @type {ListSource} */ source, /** @type {string} */ name) => {
    const newer = seen.get(name);
    if (newer?.last === source) return newer.stands;
    const [repeat, repeats] = [source.labels.repeat, newer?.repeats ?? []];
    const stands = repeats.every((other) => repeat && other && other !== repeat);
    seen.set(name, { last: source, stands, repeats: [...new Set([...repeats, repeat])] });
    return stands;
  };
}

/** Each eval's attempts, from the first source that has it, or from each repeat. @param {ListSource[]} sources */
export async function loadEvals(sources) {
  const loading = sources.map((source) => Promise.all(source.lists.map(([pack]) => loadRowPack(source, pack))));
  /** @type {Map<string, Row[]>} */
  const evals = new Map();
  const stands = sources.length > 1 ? standingTest() : () => true;
  const runs = (await Promise.all(loading)).map((packs) => packs.flat().filter((row) => stands(row.source, row.id)));
  for (const row of runs.reverse().flat()) {
    const tries = evals.get(row.id);
    if (tries) tries.push(row);
    else evals.set(row.id, [row]);
  }
  return sources.length > 1 ? new Map(inNaturalOrder([...evals], ([id]) => id)) : evals;
}

/** One eval's attempts in one snapshot, for the price of one pack. @param {ListSource} source @param {string} id */
export async function loadTries(source, id) {
  const key = naturalKey(id);
  const pack = source.lists.findLast(([, firstEval]) => naturalKey(firstEval) <= key)?.[0];
  return pack ? (await loadRowPack(source, pack)).filter((row) => row.id === id) : [];
}

/** @param {Row} row */
export function tokensOf(row) {
  return row.inputTokens === null && row.outputTokens === null
    ? null
    : (row.inputTokens ?? 0) + (row.outputTokens ?? 0);
}

/** @param {Row} row @param {string} name */
export function scoreOf(row, name) {
  return row.scores.find(([each]) => each === name)?.[1] ?? null;
}

/** @param {Row} row */
export function isFailure(row) {
  return row.outcome === "failed" || row.outcome === "errored";
}
