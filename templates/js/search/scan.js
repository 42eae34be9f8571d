// Goes through the runs in scope, newest first, and reads the attempts that the index, if there is one, leaves open.

import { pageData } from "../base/site.js";
import { loadPack } from "../data/packs.js";
import { loadEvals } from "../data/rows.js";
import { HitFinder } from "./hits.js";
import { lookUp } from "./index_lookup.js";

/** @import { CatalogueExperiment, CatalogueSnapshot, Row } from "../base/types.js" */
/** @import { Hits } from "./hits.js" */
/** @typedef {{row: Row, home: [pack: string, place: number], isWhole: boolean, hits?: Hits}} Searched No `hits` until it is read. */
/** @typedef {{records: [pack: string, count: number][], index: string | null, gaps: Record<string, [from: number, to: number][]>}} RunPacks */

const ATTEMPTS_AT_ONCE = 6;
const RUNS_AHEAD = 3;
const BUSY_MS = 12;

/** Lets the browser draw. A timer would crawl in a tab that is out of sight. */
function nextTask() {
  return new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = resolve;
    port2.postMessage(null);
  });
}

export class Scan {
  /** @param {string} query @param {string[]} kinds @param {CatalogueExperiment[]} experiments @param {boolean} takesEveryRun */
  constructor(query, kinds, experiments, takesEveryRun) {
    this.query = query;
    this.finder = new HitFinder(query, kinds);
    this.takesEveryRun = takesEveryRun;
    this.runs = experiments
      .flatMap(({ snapshots, current }) => snapshots.filter(({ key }) => takesEveryRun || current.includes(key)))
      .sort((a, b) => Date.parse(b.startedAt) - Date.parse(a.startedAt));
    /** @type {Searched[]} */
    this.found = [];
    /** How many attempts had each outcome. @type {Record<"withHit" | "without", Record<string, number>>} */
    this.outcomes = { withHit: {}, without: {} };
    this.searched = 0;
    /** Attempts whose text the site has only in part, so that no hit proves nothing. */
    this.partial = 0;
    /** From 0 to 1. */
    this.progress = 0;
    /** Which run stands for an eval, or for an attempt that was carried into later runs. @type {Map<string, string>} */
    this.givers = new Map();
  }

  /** @param {CatalogueSnapshot} run */
  async open(run) {
    /** @type {RunPacks} */
    const { records, index, gaps } = (await loadPack(pageData().search))[run.key];
    const [evals, places] = await Promise.all([
      loadEvals([run]),
      index && lookUp(index, this.query, this.finder.kinds),
    ]);
    // A pack of records starts with its run's header.
    const homes = records.flatMap(([pack, count]) => Array.from({ length: count }, (_, at) => [pack, at + 1]));
    const areWhole = homes.map(() => true);
    for (const [from, to] of this.finder.artifacts.flatMap((kind) => gaps[kind] ?? [])) areWhole.fill(false, from, to);
    return { rows: [...evals.values()].flat(), homes: /** @type {Searched["home"][]} */ (homes), places, areWhole };
  }

  /** @param {Row} row */
  stands({ source, id, attempt, locator }) {
    const name = `${source.experimentKey} ${this.takesEveryRun ? `${locator} ${attempt}` : ""} ${id}`;
    if (!this.givers.has(name)) this.givers.set(name, source.key);
    return this.givers.get(name) === source.key;
  }

  /** @param {Searched} attempt @param {boolean} hasHit */
  count(attempt, hasHit) {
    const outcomes = this.outcomes[hasHit ? "withHit" : "without"];
    if (attempt.isWhole) outcomes[attempt.row.outcome] = (outcomes[attempt.row.outcome] ?? 0) + 1;
    else this.partial++;
    if (attempt.isWhole || hasHit) this.searched++;
    if (hasHit) this.found.push(attempt);
  }

  /** @param {Searched} attempt */
  async read(attempt) {
    return (attempt.hits ??= await this.finder.hitsAt(attempt.home));
  }

  /** Resolves to whether it got to the end. @param {() => boolean} goesOn Called after each few attempts. */
  async run(goesOn) {
    /** @type {(ReturnType<Scan["open"]> | null)[]} */
    const opening = [];
    let rested = performance.now();
    for (const [done, run] of this.runs.entries()) {
      for (const next of this.runs.slice(opening.length, done + RUNS_AHEAD)) {
        const opened = this.open(next);
        opened.catch(() => {}); // It is reported when its turn comes.
        opening.push(opened);
      }
      const { rows, homes, places, areWhole } = await (opening[done] ?? this.open(run));
      opening[done] = null;
      /** @type {Promise<[Searched, boolean]>[]} */
      let batch = [];
      let reading = 0;
      for (const [at, row] of rows.entries()) {
        const attempt = { row, home: /** @type {Searched["home"]} */ (homes[at]), isWhole: Boolean(areWhole[at]) };
        const isSure = places ? places.get(at) : false;
        if (this.stands(row)) {
          if (isSure === undefined) this.count(attempt, false);
          else if (isSure) batch.push(Promise.resolve([attempt, true]));
          else if (++reading) batch.push(this.read(attempt).then(({ count }) => [attempt, count > 0]));
        }
        const isTired = performance.now() - rested > BUSY_MS;
        if (reading < ATTEMPTS_AT_ONCE && at < rows.length - 1 && !isTired) continue;
        for (const [each, hasHit] of await Promise.all(batch)) this.count(each, hasHit);
        [batch, reading, this.progress] = [[], 0, (done + (at + 1) / rows.length) / this.runs.length];
        if (performance.now() - rested > BUSY_MS) rested = await nextTask().then(() => performance.now());
        if (!goesOn()) return false;
      }
    }
    return true;
  }
}
