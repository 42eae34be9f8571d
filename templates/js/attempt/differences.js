// Where an expected and an actual value differ: part by part, and within a part word by word.

import { asText, cutOf, objectOf } from "../data/values.js";

/** @import { Json } from "../base/types.js" */

/** @typedef {{path: string[], expected: Json, actual: Json, isSame: boolean}} Part A side that lacks it is undefined. */
/** @typedef {{text: string, differs: boolean}} Stretch */

const MOST_PAIRINGS = 1_000_000;
const SHORT_LIST = 60;
const WORDS = /[\p{L}\p{N}_]+|\s+|[^]/gu;

/** An object or a list, also where it is written as JSON, fenced or not. @param {Json} value @returns {Json} */
export function structureOf(value) {
  if (typeof value !== "string") return value && typeof value === "object" && !cutOf(value) ? value : null;
  const text = value.trim().replace(/^```\w*\s*|```$/g, "");
  // Parsing would round a long number, and so hide a difference.
  if (!/^[[{]/.test(text) || /[:,[]\s*-?\d{16}/.test(text)) return null;
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}

/** JSON on one line, with spaces at which it can wrap. @param {Json} value @returns {string} */
export function compactText(value, isSorted = false) {
  if (cutOf(value)) return asText(value);
  if (!value || typeof value !== "object") return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map((item) => compactText(item, isSorted)).join(", ")}]`;
  const keys = isSorted ? Object.keys(value).sort() : Object.keys(value);
  return `{${keys.map((key) => `${JSON.stringify(key)}: ${compactText(value[key], isSorted)}`).join(", ")}}`;
}

/** @param {Json} value */
function isObject(value) {
  return objectOf(value) === value && !cutOf(value);
}

/** The tool's name, if it is a call: `{name: arguments}`, an object with a `name`, or `name(…)`. @param {Json} item */
function toolOf(item) {
  if (typeof item === "string") return /^[\w.]+(?=\()/.exec(item)?.[0];
  const [only, ...others] = Object.entries(objectOf(item));
  if (only && !others.length && isObject(only[1]) && only[0] !== "function") return only[0];
  const name = item?.name ?? item?.function?.name;
  return typeof name === "string" ? name : undefined;
}

/** @param {Json} expected @param {Json} actual @param {string[]} path @returns {Part[]} */
export function partsOf(expected, actual, path = []) {
  const isSame = compactText(expected, true) === compactText(actual, true);
  const whole = [{ path, expected, actual, isSame }];
  if (isSame && path.length) return whole;
  if (isObject(expected) && isObject(actual)) {
    const own = (/** @type {Json} */ side, /** @type {string} */ key) =>
      Object.hasOwn(side, key) ? side[key] : undefined;
    const keys = [...new Set([...Object.keys(expected), ...Object.keys(actual)])];
    return keys.flatMap((key) => partsOf(own(expected, key), own(actual, key), [...path, key]));
  }
  if (!Array.isArray(expected) || !Array.isArray(actual)) return whole;
  const items = [...expected, ...actual];
  if (items.every((item) => typeof item !== "object" && !toolOf(item)) && compactText(items).length <= 2 * SHORT_LIST)
    return whole;
  const described = (/** @type {Json} */ item) => ({ text: compactText(item, true), tool: toolOf(item) });
  const pairs = aligned(expected.map(described), actual.map(described), (a, b) =>
    a.text === b.text ? 3 : Number(a.tool === b.tool),
  );
  return pairs.flatMap(([left, right]) => {
    const [ours, theirs] = [expected[left], actual[right]];
    const item = left < 0 ? theirs : ours;
    const tool = toolOf(item);
    if (tool && isObject(item) && Object.hasOwn(item, tool) && Object.keys(item).length === 1)
      return partsOf(ours?.[tool], theirs?.[tool], [...path, tool]);
    return partsOf(
      ours,
      theirs,
      tool && typeof item === "string" ? path : [...path, tool ?? `[${left < 0 ? right : left}]`],
    );
  });
}

/**
 * The places of two lists' items, paired in order for the most likeness. An item without a partner gets -1.
 * @template Item
 * @param {Item[]} left @param {Item[]} right @param {(a: Item, b: Item) => number} likeness 0 for those that cannot pair.
 * @returns {[number, number][]}
 */
function aligned(left, right, likeness) {
  const like = (/** @type {number} */ i, /** @type {number} */ j) =>
    i < left.length && j < right.length ? likeness(/** @type {Item} */ (left[i]), /** @type {Item} */ (right[j])) : 0;
  const width = right.length + 1;
  // Without the table, which huge lists would not fit, items pair as they come.
  const best = new Int32Array(left.length * right.length > MOST_PAIRINGS ? 0 : (left.length + 1) * width);
  const at = (/** @type {number} */ i, /** @type {number} */ j) => best[i * width + j] ?? 0;
  for (let i = left.length - 1; i >= 0 && best.length; i--)
    for (let j = right.length - 1; j >= 0; j--)
      best[i * width + j] = Math.max(at(i + 1, j), at(i, j + 1), at(i + 1, j + 1) + like(i, j));
  /** @type {[number, number][]} */
  const pairs = [];
  for (let i = 0, j = 0; i < left.length || j < right.length;) {
    if (like(i, j) && at(i, j) <= at(i + 1, j + 1) + like(i, j)) pairs.push([i++, j++]);
    else if (j === right.length || (i < left.length && at(i + 1, j) >= at(i, j + 1))) pairs.push([i++, -1]);
    else pairs.push([-1, j++]);
  }
  return pairs;
}

/** Each of two texts as stretches that the other has or lacks. @param {string} expected @param {string} actual @returns {Stretch[][]} */
export function stretchesOf(expected, actual) {
  const [left, right] = [[...(expected.match(WORDS) ?? [])], [...(actual.match(WORDS) ?? [])]];
  let [start, end] = [0, 0];
  const shorter = Math.min(left.length, right.length);
  while (start < shorter && left[start] === right[start]) start++;
  while (start + end < shorter && left.at(-1 - end) === right.at(-1 - end)) end++;
  const middle = (/** @type {string[]} */ words) => words.slice(start, words.length - end);
  const pairs = aligned(middle(left), middle(right), (a, b) => Number(a === b));
  return [left, right].map((words, side) => {
    const alone = new Set(pairs.filter((pair) => pair[1 - side] === -1).map((pair) => start + (pair[side] ?? 0)));
    /** @type {Stretch[]} */
    const stretches = [];
    words.forEach((text, at) => {
      const differs = alone.has(at) || (!text.trim() && alone.has(at - 1) && alone.has(at + 1));
      const last = stretches.at(-1);
      if (last?.differs === differs) last.text += text;
      else stretches.push({ text, differs });
    });
    return stretches;
  });
}
