// `where=`: which attempts to keep. It mirrors evalpress/query/finding/conditions.py.

import { currentRoute } from "../navigation/route.js";
import { readerOf } from "./vocabulary.js";

/** @import { Value } from "../base/types.js" */
/** @import { Vocabulary } from "./vocabulary.js" */

/** @typedef {{field: string, sign: string, text: string}} Condition */

const CONDITION = /^(.+?)\s*(!=|<=|>=|==?|<|>|~)\s*(.*)$/s;
const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
/** @type {Record<string, (a: number | string, b: number | string) => boolean>} */
const ORDERS = { "<": (a, b) => a < b, "<=": (a, b) => a <= b, ">": (a, b) => a > b, ">=": (a, b) => a >= b };

/** Tables give their numbers as text. @param {Value} value */
export function numberIn(value) {
  return typeof value === "number" ? value : typeof value === "string" && NUMBER.test(value) ? Number(value) : null;
}

/** `LOW..HIGH`, of which one may be left out. @param {string} text @returns {[number, number] | null} */
function rangeIn(text) {
  const [, from, to] = /^(.*?)\.\.(.*)$/.exec(text) ?? [];
  const [low, high] = [from ? numberIn(from) : -Infinity, to ? numberIn(to) : Infinity];
  return (from || to) && low !== null && high !== null ? [low, high] : null;
}

/** @param {Condition} condition */
export function conditionText({ field, sign, text }) {
  const wouldJoinSign = text.startsWith("=");
  return field + sign + (wouldJoinSign ? " " : "") + text;
}

/** @param {string} written @param {Vocabulary} vocabulary @returns {Condition} */
function parseCondition(written, vocabulary) {
  const [, field, sign = "", text = ""] = CONDITION.exec(written.trim()) ?? [];
  if (!field) throw new Error("Write FIELD=VALUE, or use !=, <, <=, >, >= or ~ (contains).");
  if (ORDERS[sign] && numberIn(text) === null && !/^\d{4}-\d\d/.test(text)) {
    throw new Error(`${sign} needs a number, or a date such as 2026-03-01.`);
  }
  return { field: vocabulary.fullName(field), sign: sign.replace("==", "="), text };
}

/** Each condition of the URL as it is written, with its meaning or its fault. @param {Vocabulary} vocabulary */
export function askedConditions(vocabulary) {
  return [...new Set(currentRoute().params.getAll("where"))].map((written) => {
    try {
      return { written, condition: parseCondition(written, vocabulary), fault: "" };
    } catch (error) {
      return {
        written,
        condition: null,
        fault: `"${written}" is not applied. ${/** @type {Error} */ (error).message}`,
      };
    }
  });
}

/** The URL's conditions that can be applied. @param {Vocabulary} vocabulary */
export function conditionsInUrl(vocabulary) {
  return askedConditions(vocabulary).flatMap(({ condition }) => condition ?? []);
}

/** For any of the values; `!=` for all. `FIELD=` asks for no value. @param {Condition} condition @returns {(values: Value[]) => boolean} */
function testOf({ sign, text }) {
  const [limit, lower, isBefore] = [numberIn(text), text.toLowerCase(), ORDERS[sign]];
  if (sign === "~") return (values) => values.some((value) => String(value).toLowerCase().includes(lower));
  if (isBefore && limit !== null) return (values) => values.some((value) => isBefore(numberIn(value) ?? NaN, limit));
  if (isBefore)
    return (values) => values.some((each) => typeof each === "string" && isBefore(each.slice(0, text.length), text));
  const [low, high] = rangeIn(text) ?? [NaN, NaN];
  const isInRange = (/** @type {number | null} */ number) => number !== null && low <= number && number < high;
  const equals = (/** @type {Value} */ value) =>
    typeof value === "boolean"
      ? String(value) === lower
      : value === (typeof value === "string" ? text : limit) || (low < high && isInRange(numberIn(value)));
  return (values) => (text ? values.some(equals) : !values.length) === (sign === "=");
}

/** @param {Condition[]} conditions */
export function keeperOf(conditions) {
  return testOfAll(conditions, readerOf);
}

/**
 * All must hold, but several `=` for one field are alternatives.
 * @template Item @param {Condition[]} conditions @param {(field: string) => (item: Item) => Value[]} readerFor
 * @returns {(item: Item) => boolean}
 */
export function testOfAll(conditions, readerFor) {
  const groups = Map.groupBy(conditions, (each) => (each.sign === "=" ? each.field : each));
  const tests = [...groups.values()].map((group) => {
    const [read, alternatives] = [readerFor(group[0]?.field ?? ""), group.map(testOf)];
    return (/** @type {Item} */ item) => alternatives.some((holds) => holds(read(item)));
  });
  return (item) => tests.every((holds) => holds(item));
}
