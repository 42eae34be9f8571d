// The controls of `where=` and `by=`: each facet's values with their counts, and the conditions in force.

import { button, el, setChildren } from "../base/dom.js";
import { fixed } from "../base/wording.js";
import { urlState } from "../navigation/url_state.js";
import { longName } from "../widgets/long_name.js";
import { missingPart } from "../widgets/messages.js";
import { bucketsOf } from "./buckets.js";
import { askedConditions, conditionText, keeperOf } from "./conditions.js";
import { isOfOutcome } from "./outcomes.js";
import { readerOf, vocabularyOf } from "./vocabulary.js";

/** @import { Row } from "../base/types.js" */
/** @import { Condition } from "./conditions.js" */

/** @typedef {{conditions: Condition[], keeps: (row: Row) => boolean, by: string | null, isOfOutcome: (field: string) => boolean}} Slicing What the URL asks for. */

/** @param {string} field */
function shortField(field) {
  return field.replace(/^meta\./, "");
}

/** Whether not all rows have the same values. @param {Row[]} rows @param {string} field */
function varies(rows, field) {
  const read = readerOf(field);
  const first = rows[0] ? read(rows[0]) : [];
  return rows.some((row) => {
    const values = read(row);
    return values !== first && (values.length !== first.length || values.some((value, at) => value !== first[at]));
  });
}

/** One facet's checkboxes. Its labels are worked out once, so that counting is quick. @param {Row[]} rows @param {string} field */
function facetBox(rows, field) {
  const lists = rows.map(readerOf(field));
  const buckets = bucketsOf(field, lists);
  const labelsOfRows = lists.map(buckets.labels);
  const all = new Set();
  for (const labels of labelsOfRows) for (const label of labels) all.add(label);
  /** @type {Condition[]} */
  let inForce = [];
  const options = buckets.inOrder(all).map((label) => {
    const own = conditionText(buckets.condition(label));
    /** @returns {void} */
    const change = () =>
      urlState.set({
        where: [...inForce.map(conditionText).filter((text) => text !== own), ...(box.checked ? [own] : [])],
      });
    const [box, count] = [el("input", { type: "checkbox", change }), el("span", "faint")];
    return {
      label,
      own,
      box,
      count,
      node: el("label", { title: label }, box, el("span", {}, longName(label)), " ", count),
    };
  });
  const legend = el("legend", { title: field }, shortField(field));
  return {
    field,
    node: el(
      "fieldset",
      {},
      legend,
      el(
        "div",
        {},
        options.map((option) => option.node),
      ),
    ),
    /** @param {Condition[]} conditions @param {boolean[]} isCounted For each row. @param {boolean} countsEvals */
    show(conditions, isCounted, countsEvals) {
      inForce = conditions;
      const tallies = new Map(
        options.map(({ label }) => [label, { count: 0, lastEval: /** @type {unknown} */ (null) }]),
      );
      rows.forEach((row, at) => {
        for (const label of (isCounted[at] && labelsOfRows[at]) || []) {
          const tally = tallies.get(label);
          if (!tally || (countsEvals && tally.lastEval === row.id)) continue;
          tally.count++;
          tally.lastEval = row.id;
        }
      });
      const texts = conditions.map(conditionText);
      for (const { label, own, box, count, node } of options) {
        const number = tallies.get(label)?.count ?? 0;
        box.checked = texts.includes(own);
        count.textContent = fixed(number, 0);
        node.classList.toggle("faint", !number);
      }
    },
  };
}

/** @param {Row[]} rows With an eval's rows together. @param {"attempts" | "evals"} counted */
export function facetBar(rows, counted, startsOpen = false) {
  const vocabulary = vocabularyOf(rows);
  const fields = vocabulary.offered.filter((field) => varies(rows, field));
  const [chips, notices] = [el("div", { class: "chips", role: "group", "aria-label": "Conditions" }), el("div")];
  const panel = el("div", {
    class: "facets",
    role: "group",
    "aria-label": `Facets, with numbers of ${counted}`,
    hidden: !startsOpen,
  });
  const names = fields.slice(0, 3).map(shortField).join(", ") + (fields.length > 3 ? ", …" : "");
  const toggle = button("Facets", togglePanel, { class: "facet-toggle", hidden: !fields.length });
  toggle.append(el("span", "faint", ` ${names}`));
  const picker = el("select", {
    "aria-label": "Breakdown",
    change: (event) => urlState.set({ by: event.target.value || null }),
  });
  /** @type {ReturnType<typeof facetBox>[] | undefined} */
  let boxes;
  let showCounts = () => {};

  function togglePanel() {
    panel.hidden = !panel.hidden;
    showCounts();
  }

  /** A facet counts what the other fields' conditions leave. @param {Condition[]} conditions @param {(row: Row, at: number) => boolean} isInScope */
  function count(conditions, isInScope) {
    toggle.ariaExpanded = String(!panel.hidden);
    if (panel.hidden) return;
    if (!boxes)
      setChildren(
        panel,
        (boxes = fields.map((field) => facetBox(rows, field))).map((box) => box.node),
      );
    const left = (/** @type {Condition[]} */ some) => {
      const keeps = keeperOf(some);
      return rows.map((row, at) => isInScope(row, at) && keeps(row));
    };
    const byAll = left(conditions);
    for (const box of boxes) {
      const others = conditions.filter(({ field }) => field !== box.field);
      box.show(conditions, others.length < conditions.length ? left(others) : byAll, counted === "evals");
    }
  }

  /** @param {string[]} texts */
  function showChips(texts) {
    const chip = (/** @type {string} */ text) => {
      const remove = () => {
        toggle.focus({ preventScroll: true });
        urlState.set({ where: texts.filter((other) => other !== text) });
      };
      return removableChip(text, remove);
    };
    setChildren(chips, texts.map(chip));
  }

  /** @param {string[]} faults Gets one more if the field will not do. */
  function showBreakdownField(faults) {
    const name = urlState.get("by");
    let by = null;
    try {
      by = name ? vocabulary.fullName(name) : null;
    } catch (error) {
      faults.push(`There is no breakdown. ${/** @type {Error} */ (error).message}`);
    }
    const offered = [...new Set([...fields, ...(by ? [by] : [])])];
    const options = offered.map((value) => el("option", { value }, `By ${shortField(value)}`));
    setChildren(picker, el("option", { value: "" }, "No breakdown"), options);
    picker.value = by ?? "";
    picker.hidden = !offered.length;
    return by;
  }

  const tellsOutcome = (/** @type {string} */ field) =>
    isOfOutcome(field, [...Map.groupBy(rows, (row) => row.source.experimentId).values()]);
  const toolbar = el("div", "toolbar", toggle, picker, chips);
  return {
    node: el("div", "slicing", toolbar, panel, notices),
    /** @param {(row: Row, at: number) => boolean} isInScope By the view's other filters. @returns {Slicing} */
    update(isInScope = () => true) {
      const asked = askedConditions(vocabulary);
      const conditions = asked.flatMap(({ condition }) => condition ?? []);
      const faults = asked.map(({ fault }) => fault).filter(Boolean);
      const by = showBreakdownField(faults);
      showChips(asked.map(({ written }) => written));
      setChildren(
        notices,
        faults.map((fault) => missingPart({ class: "notice", role: "alert" }, fault)),
      );
      toolbar.hidden = picker.hidden && !asked.length;
      panel.hidden ||= !fields.length;
      showCounts = () => count(conditions, isInScope);
      showCounts();
      return { conditions, keeps: keeperOf(conditions), by, isOfOutcome: tellsOutcome };
    },
  };
}

/** A filter that is in force. @param {string} text @param {() => unknown} remove */
export function removableChip(text, remove) {
  const attributes = { type: "button", class: "in-force", click: remove, title: text, "aria-label": `Remove ${text}` };
  return el("button", attributes, el("span", {}, text), "×");
}
