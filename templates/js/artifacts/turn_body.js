// How each kind of event looks in a transcript.

import { el, lazyDetails } from "../base/dom.js";
import { asText, cutOf, listOf, objectOf, oneLine, wholeText } from "../data/values.js";
import { loadFailure } from "../widgets/messages.js";
import { foldedProse, renderedBlock, textBlock, valueBlock } from "../widgets/text_block.js";
import { verdictLabel } from "../widgets/verdicts.js";

/** @import { Child, Json } from "../base/types.js" */
/** @import { Turn } from "./turns.js" */

/** @typedef {{find: RegExp | null, isRaw: boolean, opensTools: boolean, isForcedOpen: boolean}} TurnStyle */

const MESSAGE_LINES = 50;
const IMAGE_DATA = /^data:image\/(?:png|jpeg|gif|webp|avif|svg\+xml);base64,/;
const PREVIEWED_INPUTS = ["command", "cmd", "file_path", "path", "url", "query", "pattern", "description", "prompt"];

/** @param {Turn} turn @param {TurnStyle} style @returns {HTMLElement} */
export function turnBody(turn, style) {
  const { event } = turn;
  const extras = objectOf(event.evalpress);
  const label = oneLine(extras.label, 60);
  const quietFold = (/** @type {string} */ name, /** @type {Json} */ preview, /** @type {() => Child[]} */ body) =>
    lazyDetails("fold quiet", [el("b", {}, name), el("span", "preview", oneLine(preview))], body, style.isForcedOpen);
  const content = () => [proseBlock(turn, style), ...images(event)];
  const aside = (/** @type {string} */ name, /** @type {Json} */ detail) =>
    el("div", "aside", el("b", {}, name), " ", oneLine(detail, 500));
  switch (event.type) {
    case "message":
      if (extras.role === "system") return quietFold(label || "System prompt", event.text, content);
      return el(
        "div",
        event.role === "user" ? "turn user" : "turn",
        el("span", "role", label || (event.role === "user" ? "User" : "Assistant")),
        content(),
      );
    case "thinking":
      return quietFold(label || "Thinking", event.text, content);
    case "action.called":
      return toolCall(event, turn.result, style);
    case "action.result":
      return toolCall({ name: "Result without a call" }, event, style);
    case "subagent.called":
      return aside(`Sub-agent ${oneLine(event.name)} started`, event.remoteUrl);
    case "subagent.completed":
      return toolCall({ name: `Sub-agent ${turn.agent ?? ""} finished` }, event, style);
    case "skill.loaded":
      return aside("Skill loaded", event.skill);
    case "compaction":
      return aside("Context compacted", event.reason);
    case "input.requested":
      return el("div", "turn", el("span", "role", "Asks for input"), valueBlock(event.request, style.find));
    case "error":
      return el(
        "div",
        "turn fault",
        el("span", "role", label || "Error"),
        textBlock(event.message, { find: style.find }),
      );
    default:
      return quietFold(oneLine(event.type) || "Event", event.text ?? event, () => [
        textBlock(event, { isCode: true, lines: 30, find: style.find }),
      ]);
  }
}

/** @param {Turn} turn @param {TurnStyle} style */
function proseBlock({ event, html }, { find, isRaw, isForcedOpen }) {
  if (!html || isRaw) return textBlock(event.text, { lines: MESSAGE_LINES, find, isCode: Boolean(html) });
  return isForcedOpen ? renderedBlock(html) : foldedProse(html, asText(event.text), { lines: MESSAGE_LINES });
}

/** What tells a call from the others in one line. @param {Json} input */
function inputPreview(input) {
  const fields = objectOf(input);
  const values = cutOf(input) ? [] : Object.values(fields);
  const telling =
    fields[PREVIEWED_INPUTS.find((name) => fields[name]) ?? ""] ?? (values.length === 1 ? values[0] : input);
  return Array.isArray(telling) && telling.every((word) => typeof word === "string") ? telling.join(" ") : telling;
}

/** Model APIs wrap a tool's text in content blocks. @param {Json} output */
function unwrapped(output) {
  const isText = (/** @type {Json} */ block) =>
    block?.type === "text" && typeof block.text === "string" && Object.keys(block).length === 2;
  return listOf(output).length && output.every(isText)
    ? listOf(output)
        .map((block) => block.text)
        .join("\n")
    : output;
}

/** @param {Json} call @param {Json} result @param {TurnStyle} style */
function toolCall(call, result, { find, opensTools, isForcedOpen }) {
  const input = objectOf(call.input);
  const preview = inputPreview(call.input) ?? unwrapped(result?.output);
  const status = result ? oneLine(result.status) : "no result";
  const outcome = status === "completed" ? "passed" : status === "failed" ? "failed" : result ? "errored" : "skipped";
  const summary = [
    el("b", {}, oneLine(call.name)),
    el("code", "preview", oneLine(preview)),
    verdictLabel(outcome, status),
  ];
  const isInSummary =
    !isForcedOpen && Object.keys(input).length === 1 && Object.values(input)[0] === oneLine(preview, 70);
  const showsInput = !isInSummary && !["", "{}"].includes(asText(call.input));
  const body = () => [
    showsInput && valueBlock(call.input, find),
    showsInput && result && el("span", "role", "Result"),
    asText(result?.output) ? valueBlock(unwrapped(result.output), find) : el("span", "faint", "No output."),
    ...images(result),
  ];
  const isSaid = call.input === undefined && result?.output === oneLine(preview, 70);
  return lazyDetails("fold", summary, body, isForcedOpen || (opensTools && !isSaid));
}

/** Only images that the results hold are shown: none is ever fetched. @param {Json} event */
function images(event) {
  return listOf(event?.evalpress?.images).map((image) => {
    if (!IMAGE_DATA.test(asText(image))) return el("p", "faint", `Image, not loaded: ${oneLine(image)}`);
    const node = el("img", { alt: "An image in the transcript" });
    wholeText(image).then(
      (source) => (node.src = source),
      (error) => node.replaceWith(loadFailure(error)),
    );
    return node;
  });
}
