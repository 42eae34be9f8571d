// The one attempt that a locator means, or a message that says why there is none.

import { el } from "../base/dom.js";
import { findAttempts, LOCATOR_FORM } from "../data/attempts.js";
import { messageView, missingView } from "../widgets/messages.js";
import { verdictLabel } from "../widgets/verdicts.js";

/** @import { Attempt, View } from "../base/types.js" */
/** @import { UrlState } from "../navigation/url_state.js" */

/** The attempt, or the view that says why there is not exactly one. @param {string} locator @param {UrlState} state @returns {Promise<Attempt | View>} */
export async function attemptOrMessage(locator, state) {
  const name = el("code", {}, locator);
  if (!LOCATOR_FORM.test(locator)) {
    return messageView(
      "This is not a locator",
      el(
        "p",
        {},
        name,
        " is malformed. A locator is @1 and 7 lower-case letters or digits. The link may have been cut short.",
      ),
    );
  }
  const found = await findAttempts(locator);
  if (!found.length) {
    return missingView(
      "Attempt not found",
      el(
        "p",
        {},
        "No attempt in this site has the locator ",
        name,
        ". Its run may be in another site, or not published yet.",
      ),
    );
  }
  const choices = found.map(({ record, snapshot, outcome }, at) =>
    el(
      "li",
      {},
      verdictLabel(outcome),
      " ",
      el("a", { href: state.link({ pick: at + 1 }) }, record.id),
      `, attempt ${record.attempt}, in ${snapshot.experimentId}`,
    ),
  );
  const chosen = found.length === 1 ? found[0] : found[Number(state.get("pick")) - 1];
  return (
    chosen ??
    messageView(
      `${found.length} attempts share this locator`,
      el("p", {}, name, " leads to each of these:"),
      el("ul", {}, choices),
    )
  );
}
