// Names the slices of one field, as evalpress/query/finding/breakdowns.py does.

import { inNaturalOrder } from "../base/collections.js";
import { numberIn } from "./conditions.js";

/** @import { Value } from "../base/types.js" */
/** @import { Condition } from "./conditions.js" */

const NO_VALUE = "(none)";
const NO_LABELS = [NO_VALUE];
const MOST_SINGLE_NUMBERS = 10;
const RANGES = 5;

/** As Python rounds: an exact half goes to the even digit. @param {number} value @param {number} digits */
function significant(value, digits) {
  const [mantissa = "", exponent] = value.toExponential(99).split("e");
  const [, kept] = new RegExp(`^(-?\\d\\.\\d{${digits - 2}}[02468])50*$`).exec(mantissa) ?? [];
  return Number(kept ? `${kept}e${exponent}` : value.toPrecision(digits));
}

/** Quantiles, with as few digits as keep them apart. None unless there are many numbers, and nothing else. @param {Value[][]} lists */
function edgesOf(lists) {
  const found = [];
  for (const values of lists) {
    for (const value of values) {
      const number = numberIn(value);
      if (number === null) return [];
      found.push(number);
    }
  }
  const numbers = Float64Array.from(found).sort();
  const distinct = numbers.filter((number, at) => number !== numbers[at - 1]);
  if (distinct.length <= MOST_SINGLE_NUMBERS) return [];
  const [least = 0, second = 0] = distinct;
  const quantile = (/** @type {number} */ part) => numbers[Math.floor((numbers.length * part) / RANGES)] ?? least;
  const quantiles = [...new Set(Array.from({ length: RANGES }, (_, part) => quantile(part)))].slice(1);
  const exact = quantiles.length ? quantiles : [second];
  for (let digits = 2; digits < 17; digits++) {
    const rounded = [...new Set(exact.map((each) => significant(each, digits)))];
    const isInside = least < Math.min(...rounded) && Math.max(...rounded) <= (numbers.at(-1) ?? 0);
    if (rounded.length === exact.length && isInside) return rounded;
  }
  return exact;
}

/** @param {string} field @param {Value[][]} lists Each attempt's values. */
export function bucketsOf(field, lists) {
  const edges = edgesOf(lists);
  const inner = edges.slice(1).map((high, at) => `${edges[at]} to < ${high}`);
  const ranges = edges.length ? [`< ${edges[0]}`, ...inner, `≥ ${edges.at(-1)}`] : [];
  /** @param {Value} value */
  function labelOf(value) {
    if (!edges.length) return String(value);
    const number = numberIn(value) ?? 0;
    return ranges[edges.findLastIndex((edge) => edge <= number) + 1] ?? "";
  }
  const rankOf = (/** @type {string} */ label) =>
    label === NO_VALUE ? Infinity : edges.length ? ranges.indexOf(label) : (numberIn(label) ?? Number.MAX_VALUE);
  return {
    isRanged: edges.length > 0,
    /** @param {Value[]} values */
    labels: (values) =>
      values.length > 1 ? [...new Set(values.map(labelOf))] : values.length ? values.map(labelOf) : NO_LABELS,
    /** @param {Iterable<string>} labels */
    inOrder: (labels) => inNaturalOrder([...labels], (label) => label).sort((a, b) => rankOf(a) - rankOf(b)),
    /** The one that keeps a slice. @param {string} label @returns {Condition} */
    condition(label) {
      const at = ranges.indexOf(label);
      const text = at >= 0 ? `${edges[at - 1] ?? ""}..${edges[at] ?? ""}` : label === NO_VALUE ? "" : label;
      return { field, sign: "=", text };
    },
  };
}

/** @typedef {ReturnType<typeof bucketsOf>} Buckets */
