// The columns of a list of attempts: those that at least one row has a value for.

import { el } from "../base/dom.js";
import { scoreText } from "../base/wording.js";
import { ANSWER, hasGlimpse, QUESTION, withGlimpse } from "../data/glimpses.js";
import { isFailure, scoreOf } from "../data/rows.js";
import { correctedMark } from "../facets/reviews.js";
import { readerOf } from "../facets/vocabulary.js";
import { attemptLink, LIST_PARAMS } from "../navigation/links.js";
import { urlState } from "../navigation/url_state.js";
import { longNameLink } from "../widgets/long_name.js";
import { verdictLabel } from "../widgets/verdicts.js";
import { AMOUNTS, textCell } from "./cells.js";

/** @import { Row } from "../base/types.js" */
/** @import { Column } from "./cells.js" */
/** @import { Listed } from "./list_filters.js" */

const MOST_SCORE_COLUMNS = 3;
export const FAILURES_FIRST = ["failed", "errored", "passed", "ungraded", "skipped"];

const tagsOf = readerOf("tag");
/** @type {Column<Listed>} */
const TAGS = {
  key: "tags",
  name: "Tags",
  className: "c-tags",
  value: ({ row }) => tagsOf(row).join(" "),
  cell: ({ row }) =>
    el(
      "td",
      { title: tagsOf(row).join(", ") },
      tagsOf(row).map((tag) => el("span", "tag", String(tag))),
    ),
};

/** The commonest of the scores that say more than the verdict. @param {Listed[]} list */
function tellingScores(list) {
  /** @type {Map<string, {count: number, values: Set<number>, isUngraded: boolean}>} */
  const scores = new Map();
  for (const { row } of list) {
    for (const [name, value] of row.scores) {
      const score = scores.get(name) ?? { count: 0, values: new Set(), isUngraded: false };
      scores.set(name, score);
      score.count++;
      if (score.values.size < 3) score.values.add(value);
      score.isUngraded ||= row.outcome === "ungraded";
    }
  }
  const common = [...scores].filter(([, { count, values, isUngraded }]) => {
    const isAllEqual = values.size === 1 && count > 1;
    const isRightOrWrong = [...values].every((value) => [0, 1, 100].includes(value));
    return count * 4 >= list.length && !isAllEqual && (isUngraded || !isRightOrWrong);
  });
  // Where there are reasons to read, they get the room.
  return common
    .sort((a, b) => b[1].count - a[1].count)
    .slice(0, list.some(({ row }) => isFailure(row)) ? 1 : MOST_SCORE_COLUMNS)
    .map(([name]) => name);
}

/** @param {Listed[]} list @param {string} listKey The experiment's or the snapshot's. @returns {Column<Listed>[]} */
export function attemptColumns(list, listKey) {
  const hasAny = (/** @type {(row: Row) => unknown} */ test) => list.some(({ row }) => test(row));
  const linkOf = (/** @type {Row} */ row) => attemptLink(row.locator, { list: listKey, ...urlState.pick(LIST_PARAMS) });
  /** @param {(typeof AMOUNTS)[0]} figure @returns {Column<Listed>} */
  const numberColumn = ({ key, name, value, text }, width = `c-${key}`) => ({
    key,
    name,
    className: `number ${width}`,
    value: ({ row }) => value(row),
    cell: ({ row }) => el("td", "number", text(row)),
  });
  const tries = numberColumn({
    key: "try",
    name: "Try",
    value: (row) => row.attempt,
    text: (row) => String(row.attempt),
  });
  /** @type {Column<Listed>} */
  const repeats = {
    key: "repeat",
    name: "Repeat",
    className: "number c-score",
    value: ({ row }) => Date.parse(row.source.startedAt),
    cell: ({ row }) => el("td", "number", row.source.labels.repeat),
  };
  const scores = tellingScores(list).map((name) => {
    const value = (/** @type {Row} */ row) => scoreOf(row, name);
    return numberColumn({ key: `score-${name}`, name, value, text: (row) => scoreText(value(row)) }, "c-score");
  });
  /** @param {string} name @param {number} part @returns {Column<Listed>[]} */
  const glimpse = (name, part) =>
    hasAny((row) => hasGlimpse(row, part))
      ? [{ name, className: `c-glimpse c-${name.toLowerCase()}`, cell: ({ row }) => withGlimpse(el("td"), row, part) }]
      : [];
  return [
    {
      key: "verdict",
      name: "Verdict",
      className: "c-verdict",
      value: ({ row }) => FAILURES_FIRST.indexOf(row.outcome),
      cell: ({ row }) => el("td", {}, verdictLabel(row.outcome), correctedMark(row)),
    },
    {
      key: "eval",
      name: "Eval",
      className: "c-eval",
      value: (listed) => listed.place,
      cell: ({ row }) => el("td", { title: row.id }, longNameLink(row.id, { href: linkOf(row) })),
    },
    ...(hasAny((row) => row.source.labels.repeat) ? [repeats] : []),
    ...(hasAny((row) => row.attempt) ? [tries] : []),
    ...(hasAny((row) => tagsOf(row).length) ? [TAGS] : []),
    ...glimpse("Question", QUESTION),
    ...glimpse("Answer", ANSWER),
    {
      key: "reason",
      name: hasAny((row) => row.description) ? "Reason, or description" : "Reason",
      value: (listed) => (listed.reasonRank < 0 ? null : listed.reasonRank),
      cell: ({ row }) => textCell(row.reason || row.description, row.reason ? "" : "faint"),
    },
    ...scores,
    ...AMOUNTS.filter(({ value }) => hasAny((row) => value(row) !== null)).map((amount) => numberColumn(amount)),
  ];
}
