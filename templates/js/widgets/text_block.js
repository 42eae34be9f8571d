// Any value as a block of text. A long one shows its start and its end, with the rest on request.

import { button, el, factList, filled, scroller, setChildren } from "../base/dom.js";
import { colouredNodes } from "../base/terminal_codes.js";
import { quantity } from "../base/wording.js";
import { asText, CHARACTERS_IN_A_LINE, cutOf, cutsIn, loadedCuts, objectOf, wholeText } from "../data/values.js";
import { download } from "./download.js";
import { lazyBlocks } from "./lazy_blocks.js";
import { loadFailure } from "./messages.js";

/** @import { Json } from "../base/types.js" */

const CHUNK_LENGTH = 8000;
const MOST_EXCERPTS = 500;
const LONGEST_WORD = 40;

/**
 * @param {Json} value
 * @param {{isCode?: boolean, lines?: number, find?: RegExp | null, keeps?: RegExp[]}} options `lines` is about how many are
 * shown at first. They go to the place where the first of `keeps` that occurs does, before they go to the start.
 */
export function textBlock(value, { isCode = false, lines = 16, find = null, keeps = [] } = {}) {
  const text = asText(value).trimEnd();
  const pre = (/** @type {string} */ part) => el("pre", isCode ? "" : "plain", colouredNodes(part));
  const node = el("div", isCode ? "text code" : "text");
  const cuts = cutsIn(value).filter((cut) => !loadedCuts.has(cut));
  if (!cuts.length && fitsLines(text, lines)) return filled(node, {}, [pre(text)]);

  const showAll = async () => {
    const whole = await wholeText(value).catch((error) => void node.append(loadFailure(error)));
    if (whole === undefined) return;
    const collapse = button("Show less", () => node.replaceWith(textBlock(value, { isCode, lines, find, keeps })), {
      class: "link",
    });
    setChildren(
      node,
      el("div", "gap", collapse, save),
      whole.length > 12 * CHUNK_LENGTH ? longText(whole, pre) : pre(whole),
    );
    collapse.focus({ preventScroll: true });
  };
  const save = button("Download", async () => download("output.txt", await wholeText(value)), { class: "link" });
  const length = cuts.reduce((sum, cut) => sum + cut.length - cut.head.length - cut.tail.length, text.length);
  const gap = el("div", "gap", button("Show all", showAll, { class: "link" }), save, `${quantity(length)} characters`);
  const parts = shownParts(text, lines, find, keeps).map(([from, to], at) => [
    at && (at === 1 ? gap : el("div", "gap", "…")),
    pre(text.slice(from, to)),
  ]);
  return filled(node, {}, [...parts, parts.length === 1 && cuts.length && gap]);
}

/** A text's start, its end, and what is around each match, cut between words. @param {string} text @param {number} lines @param {RegExp | null} find @param {RegExp[]} keeps */
function shownParts(text, lines, find, keeps) {
  const headEnd = wordStart(text, afterLines(text, Math.ceil(lines * 0.7)));
  const kept = keeps.map((pattern) => text.search(pattern)).find((at) => at >= 0) ?? 0;
  /** @type {[number, number][]} */
  const parts = [[0, kept < headEnd ? headEnd : wordStart(text, afterLines(text, 2))]];
  const add = (/** @type {number} */ from, /** @type {number} */ to) => {
    const last = parts.at(-1) ?? [0, 0];
    if (from > last[1]) parts.push([from, to]);
    else last[1] = Math.max(last[1], to);
  };
  const tailStart = wordStart(text, beforeLastLines(text, Math.ceil(lines * 0.3)));
  if (kept >= headEnd) {
    const from = Math.min(tailStart, wordStart(text, beforeLastLines(text.slice(0, kept), 2)));
    add(from, wordStart(text, kept + afterLines(text.slice(kept), Math.ceil(lines * 0.5))));
  }
  let count = 0;
  for (const { index, 0: match } of find ? text.matchAll(new RegExp(find, "gi")) : []) {
    if (index >= tailStart || count++ === MOST_EXCERPTS) break;
    add(wordStart(text, Math.max(0, index - 200)), wordStart(text, index + match.length + 200));
  }
  add(tailStart, text.length);
  return parts;
}

/** Text without spaces is cut where it is, though never inside a character. @param {string} text @param {number} at */
function wordStart(text, at) {
  if (at >= text.length) return text.length;
  const begun = /\s(\S*)$/.exec(text.slice(Math.max(0, at - LONGEST_WORD), at))?.[1];
  return at - (begun?.length ?? Number(/[\udc00-\udfff]/.test(text.charAt(at))));
}

/** @param {string} html From the builder, which escaped all of the users' text in it. @param {string} className */
export function renderedBlock(html, className = "") {
  return builtBlock(html, `prose as-written ${className}`);
}

/** @param {string} html From the builder, as above. @param {string} className */
export function builtBlock(html, className = "") {
  const block = el("div", className);
  block.innerHTML = html; // The one place.
  return block;
}

/**
 * Rendered text, of which a long one shows only its start. A formula can be of any height, so the style sheet clips it.
 * @param {string} html @param {string} text Its source. @param {{lines: number, className?: string}} options
 */
export function foldedProse(html, text, { lines, className = "" }) {
  const prose = renderedBlock(html, className);
  if (fitsLines(text, lines)) return prose;
  const unclip = () => {
    prose.classList.remove("clipped");
    prose.focus({ preventScroll: true });
    gap.remove();
  };
  const gap = el("div", "gap", button("Show all", unclip, { class: "link" }));
  prose.classList.add("clipped");
  prose.tabIndex = -1;
  return el("div", {}, prose, gap);
}

/** A few lines more are not worth hiding. @param {string} text @param {number} lines */
function fitsLines(text, lines) {
  return afterLines(text, lines + 6) >= text.length;
}

/** Where a text's first lines end, a long line counting as several. @param {string} text @param {number} lines */
function afterLines(text, lines) {
  let position = 0;
  for (let line = 0; line < lines && position < text.length; line++) {
    position += text.slice(position, position + CHARACTERS_IN_A_LINE).indexOf("\n") + 1 || CHARACTERS_IN_A_LINE;
  }
  return position;
}

/** @param {string} text @param {number} lines */
function beforeLastLines(text, lines) {
  const tail = text.slice(-lines * CHARACTERS_IN_A_LINE);
  return text.length - tail.split("\n").slice(-lines).join("\n").length;
}

/** @param {string} text @param {(part: string) => HTMLElement} pre */
function longText(text, pre) {
  const chunks = [];
  for (let start = 0; start < text.length;) {
    const chunk = text.slice(start, start + CHUNK_LENGTH);
    const length = chunk.length < CHUNK_LENGTH ? chunk.length : chunk.lastIndexOf("\n") + 1 || chunk.length;
    chunks.push(chunk.slice(0, length));
    start += length;
  }
  const viewport = scroller("The whole text");
  // Browsers cannot scroll much beyond 15 million pixels, so a huge text is given less than it needs until it is seen.
  const height = Math.min(2000, 8e6 / chunks.length);
  return filled(viewport, {}, [
    lazyBlocks({ items: chunks, blockSize: 1, heightOf: () => height, render: pre, viewport }).nodes,
  ]);
}

/** An object as its fields, so that text in it keeps its lines; anything else as one block. @param {Json} value @param {RegExp | null} find */
export function valueBlock(value, find = null, lines = 12) {
  const fields = cutOf(value) ? [] : Object.entries(objectOf(value));
  if (!fields.length || fields.length > 30) return textBlock(value, { isCode: true, lines, find });
  return el(
    "div",
    "text code",
    factList(fields.map(([name, field]) => [name, textBlock(field ?? "null", { isCode: true, lines, find })])),
  );
}
