// Finds a phrase in one attempt's packs.

import { loadPackInPassing } from "../data/packs.js";
import { cutOf, cutsIn, objectOf } from "../data/values.js";
import { diffPassages, eventPassages, recordPassages } from "./passages.js";

/** @import { Json } from "../base/types.js" */
/** @import { Passage } from "./passages.js" */
/** @typedef {Omit<Passage, "text"> & {before: string, match: string, after: string}} Hit */

const CONTEXT = 80;
const PACKS_AT_HAND = 24;
const MOST_HITS_KEPT = 3;

/** As `grep -i -F` reads it, to which the Turkish forms of i are an i too. @param {string} query */
function phrasePattern(query) {
  return new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/[iIıİ]/g, "[iıİ]"), "giu");
}

/** A copy, because a slice would keep the whole text in memory. @param {string} text */
function detached(text) {
  return [...text.replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, "")].join("");
}

export class HitFinder {
  /** @param {string} query @param {string[]} kinds */
  constructor(query, kinds) {
    this.pattern = phrasePattern(query);
    this.kinds = kinds;
    /** The artifacts that hold such text. @type {string[]} */
    this.artifacts = kinds.flatMap((kind) => (kind === "reasons" ? [] : kind === "diffs" ? "diff" : "events"));
    /** The most recently used last. @type {Map<string, Promise<Json>>} */
    this.packs = new Map();
  }

  /** @param {string} name */
  load(name) {
    const pack = this.packs.get(name) ?? loadPackInPassing(name);
    this.packs.delete(name);
    this.packs.set(name, pack);
    for (const oldest of this.packs.keys()) if (this.packs.size > PACKS_AT_HAND) this.packs.delete(oldest);
    return pack;
  }

  /** With the long values that were packed apart put back. @param {Json} value @returns {Promise<Json>} */
  async whole(value) {
    if (!cutsIn(value).length) return value;
    const cut = cutOf(value);
    if (cut) {
      const text = (await Promise.all(cut.packs.map((name) => this.load(name)))).join("");
      return "isJson" in cut ? JSON.parse(text) : text;
    }
    const items = await Promise.all(Object.values(value).map((item) => this.whole(item)));
    return Array.isArray(value) ? items : Object.fromEntries(Object.keys(value).map((key, at) => [key, items[at]]));
  }

  /** The first hits, and how many lines have one. @param {[pack: string, place: number]} home Of its record. */
  async hitsAt([pack, place]) {
    const [packed, { artifacts }] = (await this.load(pack))[place];
    /** @param {string} kind @returns {Promise<Json[]>} */
    const pieces = (kind) =>
      Promise.all(
        ((this.artifacts.includes(kind) && artifacts[kind]?.pieces) || []).map(
          async (/** @type {[string, number]} */ [name, at]) => this.whole((await this.load(name))[at]),
        ),
      );
    const [record, events, [diff]] = await Promise.all([this.whole(packed), pieces("events"), pieces("diff")]);
    const items = events.flatMap(([some]) => some);
    return this.hitsIn([...recordPassages(record), ...eventPassages(record, items), ...diffPassages(objectOf(diff))]);
  }

  /** @param {Passage[]} passages */
  hitsIn(passages) {
    /** @type {Hit[]} */
    const first = [];
    let count = 0;
    for (const { text, ...where } of passages) {
      if (!where.kinds.some((kind) => this.kinds.includes(kind))) continue;
      this.pattern.lastIndex = 0;
      for (let match; (match = this.pattern.exec(text));) {
        const [start, end] = [match.index, this.pattern.lastIndex];
        const lineEnd = (text.indexOf("\n", end) + 1 || text.length + 1) - 1;
        this.pattern.lastIndex = lineEnd + 1;
        if (count++ >= MOST_HITS_KEPT) continue;
        const lineStart = text.lastIndexOf("\n", start) + 1;
        const [from, to] = [Math.max(lineStart, start - CONTEXT), Math.min(lineEnd, end + CONTEXT)];
        const before = (from > lineStart ? "…" : "") + detached(text.slice(from, start));
        const after = detached(text.slice(end, to)) + (to < lineEnd ? "…" : "");
        first.push({ ...where, before, match: detached(match[0]), after });
      }
    }
    return { first, count };
  }
}

/** @typedef {ReturnType<HitFinder["hitsIn"]>} Hits */
