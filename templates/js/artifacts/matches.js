// Finds a term in values, and marks it in what is shown of them.

import { el } from "../base/dom.js";
import { withoutEscapes } from "../base/terminal_codes.js";
import { asText, cutOf } from "../data/values.js";

/** @import { Json } from "../base/types.js" */

const OUR_OWN_WORDS = ".gap, .role, .verdict, .anchor";
const BLOCKS = "pre, p, li, dt, dd, td, th, div, summary > *";

/** @param {string | null} term */
export function termPattern(term) {
  return term ? new RegExp(term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/(?<=\S)\s+/g, "\\s+"), "i") : null;
}

/** Whether any text in a value matches. @param {Json} value @param {RegExp} find @returns {boolean} */
export function holdsMatch(value, find, withNames = false) {
  if (value === null || value === undefined) return false;
  if (typeof value !== "object" || cutOf(value)) return find.test(withoutEscapes(asText(value)));
  if (Array.isArray(value) && value.every((word) => typeof word === "string") && find.test(value.join(" ")))
    return true;
  if (withNames && find.test(asText(value))) return true;
  return Object.values(value).some((inner) => holdsMatch(inner, find, withNames));
}

/** Wraps each match in marks, one for each piece of text that it crosses. Marking again changes nothing. @param {Element} element @param {RegExp} find */
export function markMatches(element, find) {
  markOutside(element, find, `${OUR_OWN_WORDS}, .preview`);
  // A fold's preview repeats its body, so it counts only where it words things differently.
  if (!element.querySelector("mark")) markOutside(element, find, OUR_OWN_WORDS);
}

/** The first mark of each match. @param {Element} element */
export function matchesIn(element) {
  return [...element.querySelectorAll("mark:not(.goes-on)")];
}

/** @param {Element} element @param {RegExp} find @param {string} skipped */
function markOutside(element, find, skipped) {
  // A mark inside a formula would break its layout, so one that matches, as it is written or shown, is marked whole.
  for (const formula of element.querySelectorAll(".maths:not(mark *)")) {
    if (![formula.getAttribute("title"), formula.textContent].some((text) => find.test(text ?? ""))) continue;
    const mark = el("mark", "formula");
    formula.replaceWith(mark);
    mark.append(formula);
  }
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const pieces = [];
  let [whole, lastBlock] = ["", /** @type {Element | null | undefined} */ (null)];
  while (walker.nextNode()) {
    const node = /** @type {Text} */ (walker.currentNode);
    const block = node.parentElement?.closest(BLOCKS);
    const isSkipped = node.parentElement?.closest(`mark, .maths, ${skipped}`);
    if (isSkipped || block !== lastBlock) whole += "\0";
    lastBlock = block;
    if (isSkipped) continue;
    pieces.push({ node, start: whole.length });
    whole += node.data;
  }
  // From the end, so that splitting a piece moves nothing that is still to be marked.
  for (const { index, 0: match } of [...whole.matchAll(new RegExp(find, "gi"))].reverse()) {
    for (let piece = pieces.at(-1); piece; piece = pieces.at(-1)) {
      const [from, to] = [Math.max(0, index - piece.start), index + match.length - piece.start];
      if (to > 0) {
        const text = piece.node.splitText(from);
        if (to - from < text.length) text.splitText(to - from);
        text.replaceWith(el("mark", piece.start > index ? "goes-on" : {}, text.data));
      }
      if (piece.start <= index) break;
      pieces.pop();
    }
  }
}
