// The shapes of what the builder packs. Records and artifacts come from any producer, so they are `Json`.

/**
 * What an encrypted site or a single file puts between a page and its files.
 * @typedef {object} Shell
 * @property {string | undefined} stamp
 * @property {boolean} isOneFile
 * @property {string} [onlyRoute] Of a file that holds one attempt, and so knows no figure of its run.
 * @property {(file: string) => Promise<{stored: string, held?: string}>} locate `held` is its content, in a single file.
 * @property {(file: string, base64: string) => Promise<Uint8Array<ArrayBuffer>>} open
 */

/** @typedef {any} Json */
/** @typedef {"passed" | "failed" | "errored" | "ungraded" | "skipped"} Outcome */
/** @typedef {Node | string | null | undefined | false | 0} Child */

/**
 * @typedef {object} SnapshotHeader
 * @property {string} key
 * @property {string} experimentKey
 * @property {string} experimentId
 * @property {string} startedAt
 * @property {string | null} completedAt
 * @property {boolean} stopsAtFirstPass
 * @property {string} agent
 * @property {string | null} model
 */

/** @typedef {SnapshotHeader & {labels: Record<string, string>, lists: [pack: string, firstEval: string][]}} ListSource */

/**
 * @typedef {object} RunSummary
 * @property {Record<string, Json>} settings
 * @property {string | null} path The input that it was converted from.
 * @property {[commit: string, repository: string | null] | null} origin
 * @property {number} evals
 * @property {string} result Its size and its headline figure, in words.
 * @property {[pack: string, place: number] | null} totals
 * @property {[evals: string, measures: string]} has Bit sets, in hexadecimal. Runs that share no bit share nothing.
 * @property {{evals: number[], totals: number[], unrun?: string} | null} previous The runs that give the standing
 *   before it, counted from the oldest, and a pack of the evals that it never got to.
 */

/** @typedef {ListSource & RunSummary} CatalogueSnapshot */

/**
 * @typedef {object} CatalogueExperiment
 * @property {string} key
 * @property {string} id
 * @property {string} group
 * @property {string} title
 * @property {CatalogueSnapshot[]} snapshots The newest first.
 * @property {string[]} current Keys of the snapshots that the current selection draws on.
 * @property {string[]} currentTotals Those that give it totals.
 * @property {string} result
 * @property {number[]} [suites] Those that it might have, by their places in the catalogue's.
 * @property {[suite: string, keys: string[]][]} [fellows] The experiments that each of its suites spans, if several.
 * @property {boolean} isEarlierStep A later checkpoint of its series is in its group.
 */

/**
 * @typedef {object} Catalogue
 * @property {CatalogueExperiment[]} experiments
 * @property {Suite[]} suites
 * @property {string[]} evalNames
 * @property {string} benchmarks
 * @property {[string, string][]} formerKeys What each former key of an experiment or a run now is.
 * @property {[string, string][]} formerIds
 * @property {[string, string][]} formerGroups
 */

/**
 * @typedef {object} Metric A measure as all of a benchmark's experiments share it.
 * @property {string} name
 * @property {string} label
 * @property {number} sign Makes the better value the greater; 0 if that is not known.
 * @property {string} unit
 * @property {boolean} [isPooled] The harness's total stands, since it is no mean of the evals' values.
 */

/** @typedef {{title: string, groups: string[], headline: string | null, metrics: Metric[]}} Benchmark */
/** @typedef {{run: ListSource, benchmark: string, name: string, value: number, stderr: number | null, n: number | null}} Total */
/** @typedef {{name: string, members: (string | Suite)[], weight: "evals" | "equal" | number[], isOfHarness: boolean}} Suite */

/**
 * @typedef {object} Row
 * @property {ListSource} source
 * @property {string} id
 * @property {number} attempt
 * @property {Outcome} outcome
 * @property {string} locator
 * @property {string} reason
 * @property {string} description
 * @property {number | null} durationMs
 * @property {number | null} inputTokens
 * @property {number | null} outputTokens
 * @property {number | null} cacheReadTokens
 * @property {number | null} cacheWriteTokens
 * @property {number | null} cost
 * @property {boolean} costIsEstimate
 * @property {number | null} examScore
 * @property {[string, number][]} scores
 * @property {Outcome | ""} graderOutcome Set where a reviewer gave a verdict.
 * @property {number} question A digest of the masked text, as are `target` and `answer`; 0 for none.
 * @property {number} target
 * @property {number} answer
 * @property {number} cluster A digest that related evals share; 0 for an eval that stands alone.
 * @property {RowPack} pack
 * @property {number} place In its pack.
 */

/** @typedef {string | number | boolean} Value */

/**
 * @typedef {object} RowPack
 * @property {Record<string, [distinct: Value[][], places: number[]]>} facets
 * @property {Record<string, Value[]>} flags
 * @property {string[]} withheld Fields that its run has, but that are no facets.
 * @property {{has: boolean[], size: number, packs: string[]}} glimpses
 */

/**
 * @typedef {object} Reference Where an artifact is, or why it is not in the site.
 * @property {[pack: string, place: number][]} [pieces]
 * @property {{path: string, pack: string | null}[]} [files]
 * @property {string} [fault]
 * @property {boolean} [leftOut]
 */

/** @typedef {{at: string, by: string, note?: string, verdict?: Outcome}} ReviewEntry */
/** @typedef {{verdict: Outcome | null, tags: string[], entries: ReviewEntry[]}} Review */

/**
 * @typedef {object} Attempt
 * @property {SnapshotHeader} snapshot
 * @property {Json} record
 * @property {Json} extras The record's `evalpress` key.
 * @property {Outcome} outcome
 * @property {Outcome} graderOutcome `outcome` is the reviewer's, if there is one.
 * @property {Review | null} [review]
 * @property {Record<string, Reference | undefined>} artifacts
 * @property {[number, Outcome, string][]} tries
 * @property {boolean} isCarried
 * @property {string} [reply] The model's last message or its end, for a failure whose record has no answer.
 * @property {Record<string, string>} [maths] Its question, target and answer as HTML, where they hold maths.
 */

/** @typedef {{head: string, tail: string, length: number, packs: string[]}} Cut A long text in packs of its own. */
/** @typedef {{mean: number, low: number | null, high: number | null, n: number}} Estimate */
/** @typedef {{node: HTMLElement, update?: () => unknown}} Panel `update` brings it in line with the URL. */
/** @typedef {Panel & {title: string}} View */
