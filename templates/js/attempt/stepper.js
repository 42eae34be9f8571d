// From an attempt to its neighbours in a list.

import { button, el, setChildren } from "../base/dom.js";
import { fixed } from "../base/wording.js";
import { attemptLink, LIST_PARAMS } from "../navigation/links.js";
import { holdKeysUntil } from "../navigation/typed_ahead.js";
import { navigate, urlState } from "../navigation/url_state.js";
import { loadFailure } from "../widgets/messages.js";

/** @import { Attempt } from "../base/types.js" */

/** Previous and next in the list that the reader came from; else in the attempt's run, which loads only if asked for. @param {Attempt} attempt */
export function stepper({ record, snapshot }) {
  const key = urlState.get("list");
  const position = el("span", "faint");
  const previous = button("← Previous", () => go(-1), {
    "aria-keyshortcuts": "k",
    title: "Previous (k)",
  });
  const next = button("Next →", () => go(1), { "aria-keyshortcuts": "j", title: "Next (j)" });
  const list = JSON.stringify([key ?? snapshot.key, urlState.pick(LIST_PARAMS)]);
  const round = document.documentElement.dataset.token ? import("../navigation/review_round.js") : null;
  async function locate() {
    const kept = (await round)?.keptOrder(list);
    /** @type {{locator: string, id?: string}[]} */
    const rows = kept?.some((row) => row.locator === record.locator)
      ? kept
      : await (await import("../lists/stepped_list.js")).filteredRows(key ?? snapshot.key);
    const at = rows.findIndex((row) => row.locator === record.locator && (row.id ?? record.id) === record.id);
    position.textContent = at < 0 ? "" : `${fixed(at + 1, 0)} of ${fixed(rows.length, 0)}`;
    previous.disabled = !rows[at - 1];
    next.disabled = !rows[at + 1];
    return { rows, at };
  }
  async function step(/** @type {number} */ by) {
    const { rows, at } = await locate();
    const row = rows[at + by];
    if (row)
      navigate(attemptLink(row.locator, { list: key ?? snapshot.key, ...urlState.pick([...LIST_PARAMS, "tab"]) }));
  }
  const report = (/** @type {unknown} */ error) => setChildren(position, loadFailure(error));
  const go = (/** @type {number} */ by) => holdKeysUntil(step(by)).catch(report);
  if (key) locate().catch(report);
  return {
    nodes: [position, previous, next],
    keepPlace: async () => (await round)?.keepOrder(list, (await locate()).rows),
  };
}
