// What the agent did with its tools.

import { countBy } from "../base/collections.js";
import { el, factList } from "../base/dom.js";
import { fixed } from "../base/wording.js";
import { loadItems, loadObject } from "../data/attempts.js";
import { asText, listOf, objectOf, oneLine } from "../data/values.js";
import { lazyBlocks } from "../widgets/lazy_blocks.js";
import { outcomeSymbol } from "../widgets/verdicts.js";
import { turnsOf } from "./turns.js";

/** @import { Attempt, Json, Panel } from "../base/types.js" */
/** @import { Turn } from "./turns.js" */

/** @typedef {{name: string, count: number, failed: number}} ToolUse */

/** By their own names, which only the transcript has: the summary knows a coding agent's few kinds. @param {Attempt} attempt @param {Json} summary @returns {Promise<ToolUse[]>} */
async function callsByTool(attempt, summary) {
  const calls = turnsOf(await loadItems(attempt, "events")).filter(({ event }) => event.type === "action.called");
  const nameOf = (/** @type {Turn} */ { event }) => oneLine(event.name);
  const failures = new Map(
    countBy(
      calls.filter(({ result }) => result && result.status !== "completed"),
      nameOf,
    ),
  );
  const own = [...countBy(calls, nameOf)].map(([name, count]) => ({ name, count, failed: failures.get(name) ?? 0 }));
  const kinds = Object.entries(objectOf(summary.toolCalls)).map(([kind, count]) => ({
    name: kind === "unknown" ? "other tools" : kind,
    count: Number(count),
    failed: 0,
  }));
  return (own.length ? own : kinds).sort((a, b) => b.count - a.count);
}

/** @param {ToolUse} use */
function toolLine({ name, count, failed }) {
  return el(
    "div",
    "listed",
    el("code", {}, name),
    failed && el("span", "faint", `${fixed(failed, 0)} failed of`),
    fixed(count, 0),
  );
}

/** @param {Attempt} attempt @returns {Promise<Panel>} */
export async function toolsPanel(attempt) {
  const summary = await loadObject(attempt, "o11y");
  const calls = await callsByTool(attempt, summary);
  const totals = factList([
    ["Assistant turns", asText(summary.totalTurns)],
    ["Tool calls", asText(summary.totalToolCalls)],
    ["Thinking blocks", summary.thinkingBlocks && asText(summary.thinkingBlocks)],
    ["Compactions", summary.compactions && asText(summary.compactions)],
  ]);
  const names = {
    shellCommands: "Commands",
    webFetches: "Fetches",
    filesModified: "Files changed",
    filesRead: "Files read",
    errors: "Errors",
  };
  const lists = Object.entries(names).map(([key, name]) => {
    const render = (/** @type {Json} */ item) => {
      const outcome = item?.success === false ? "failed" : item?.success ? "passed" : null;
      const code = item?.exitCode ?? item?.status;
      return el(
        "div",
        "listed",
        outcome && outcomeSymbol(outcome),
        el("code", {}, oneLine(item?.command ?? item?.url ?? item, 600)),
        code && el("span", "faint", oneLine(code)),
      );
    };
    const items = listOf(summary[key]);
    return (
      items.length &&
      el("div", {}, el("h2", {}, name), lazyBlocks({ items, blockSize: 100, heightOf: () => 26, render }).nodes)
    );
  });
  return {
    node: el("div", {}, totals, calls.length && el("div", {}, el("h2", {}, "Tools"), calls.map(toolLine)), lists),
  };
}
