// Which evals of several runs are the same question. It mirrors evalpress/query/same_questions.py.

import { countBy } from "../base/collections.js";

/** @import { Row } from "../base/types.js" */

/** @typedef {{question: number, target: number}} Asked An eval's digests. 0 means not known. */
/** @typedef {Map<string, Asked>} Evals */

/**
 * For each run of one benchmark, a key for each eval's id. Evals with one key are the same question.
 * A key is the id in the first run that has the question; where that is taken, with a number, as in `17 (2)`.
 * @param {Iterable<Row>[]} runs @returns {Map<string, string>[]}
 */
export function sameQuestions(runs) {
  /** @type {[Evals, Map<string, string>][]} */
  const known = [];
  const taken = new Set();
  return runs.map(askedIn).map((evals) => {
    const twin = known.find(([other]) => areEqual(evals, other));
    if (twin) return twin[1];
    const [keys, used] = [new Map(), new Set()];
    for (const [other, theirs] of known) {
      if (keys.size === evals.size) break;
      for (const [id, partner] of match(evals, other).partners) {
        const key = theirs.get(partner);
        if (keys.has(id) || used.has(key)) continue;
        keys.set(id, key);
        used.add(key);
      }
    }
    for (const id of evals.keys()) if (!keys.has(id)) keys.set(id, freeKey(id, taken));
    known.push([evals, keys]);
    return keys;
  });
}

/**
 * One benchmark's evals in a base, under their ids in the new run.
 * @param {Map<string, Row[]>} base @param {Map<string, Row[]>} next
 */
export function alignedWith(base, next) {
  const { partners, trustsIds } = match(askedIn([...base.values()].flat()), askedIn([...next.values()].flat()));
  const taken = new Set([...base.keys(), ...next.keys()]);
  const keyOf = (/** @type {string} */ id) => partners.get(id) ?? (next.has(id) ? freeKey(id, taken) : id);
  return {
    evals: new Map([...base].map(([id, tries]) => [keyOf(id), tries])),
    moved: [...partners].filter(([id, partner]) => id !== partner).length,
    isUnpaired: !trustsIds && 2 * partners.size < Math.min(base.size, next.size),
  };
}

/** @param {string} id @param {Set<string>} taken */
function freeKey(id, taken) {
  let key = id;
  for (let number = 2; taken.has(key); number++) key = `${id} (${number})`;
  taken.add(key);
  return key;
}

/** @param {Iterable<Row>} rows @returns {Evals} */
export function askedIn(rows) {
  const evals = new Map();
  for (const { id, question, target } of rows) {
    const known = evals.get(id);
    evals.set(id, { question: known?.question || question, target: known?.target || target });
  }
  return evals;
}

/** By the question's text where that is unique, and then by id, unless the ids mean nothing. @param {Evals} one @param {Evals} other */
export function match(one, other) {
  const shared = [...one.keys()].filter((id) => other.has(id));
  if (areEqual(one, other)) return { partners: new Map(shared.map((id) => [id, id])), trustsIds: true };
  const partners = new Map([
    ...byText(one, other, ({ question, target }) => (target ? `${question} ${target}` : "")),
    ...byText(one, other, ({ question }) => String(question)),
  ]);
  const taken = new Set(partners.values());
  const moved = shared.filter((id) => partners.get(id) !== id && (partners.has(id) || taken.has(id))).length;
  const namesakes = shared.map((id) => /** @type {[Asked, Asked]} */ ([one.get(id), other.get(id)]));
  const trustsIds = 2 * moved <= shared.length && !areUnrelated(namesakes);
  // Two evals may share a question, which an error hides in one of them.
  const isSettled = (/** @type {string} */ id) => {
    const [ours, theirs] = [one.get(id), other.get(id)];
    return ours && theirs && (!ours.question || !theirs.question || ours.question === theirs.question);
  };
  for (const [id, partner] of trustsIds ? partners : []) {
    if (!isSettled(id) && !isSettled(partner)) continue;
    partners.delete(id);
    taken.delete(partner);
  }
  for (const id of shared) {
    const ours = one.get(id);
    const isIdentical = ours?.question && ours.target && isSame(ours, other.get(id));
    if (!partners.has(id) && !taken.has(id) && (trustsIds || isIdentical)) partners.set(id, id);
  }
  return { partners, trustsIds };
}

/** @param {Asked} one @param {Asked} [other] */
function isSame(one, other) {
  return one.question === other?.question && one.target === other.target;
}

/** @param {Evals} one @param {Evals} other */
function areEqual(one, other) {
  return one.size === other.size && [...one].every(([id, asked]) => isSame(asked, other.get(id)));
}

/** @param {Evals} one @param {Evals} other @param {(asked: Asked) => string} textOf @returns {[string, string][]} */
function byText(one, other, textOf) {
  const unique = (/** @type {Evals} */ evals) => {
    const counts = countBy([...evals.values()], textOf);
    const own = [...evals].filter(([, asked]) => asked.question && textOf(asked) && counts.get(textOf(asked)) === 1);
    return new Map(own.map(([id, asked]) => [textOf(asked), id]));
  };
  const theirs = unique(other);
  return [...unique(one)].flatMap(([text, id]) => {
    const partner = theirs.get(text);
    return partner === undefined ? [] : [/** @type {[string, string]} */ ([id, partner])];
  });
}

/** Most differ in both question and target. Of a few targets, some agree by chance alone. @param {[Asked, Asked][]} namesakes */
function areUnrelated(namesakes) {
  const doubted = namesakes.filter(([a, b]) => a.target && b.target && !(a.question && a.question === b.question));
  if (2 * doubted.length <= namesakes.length) return false;
  const theirs = countBy(doubted, ([, b]) => String(b.target));
  const agreeing = doubted.reduce((sum, [a]) => sum + (theirs.get(String(a.target)) ?? 0), 0) / doubted.length;
  return 2 * doubted.filter(([a, b]) => a.target !== b.target).length > doubted.length - agreeing;
}
