// Links from an attempt back to its experiment and its run.

import { el } from "../base/dom.js";
import { currentShell } from "../base/site.js";
import { moment } from "../base/wording.js";
import { LIST_PARAMS, pageLink } from "../navigation/links.js";
import { routeLink } from "../navigation/route.js";
import { urlState } from "../navigation/url_state.js";

/** @import { Attempt } from "../base/types.js" */

/** @param {Attempt} attempt */
export function attemptCrumbs({ snapshot, record }) {
  const list = urlState.get("list");
  const filters = routeLink("", { ...urlState.pick(LIST_PARAMS), at: record.locator });
  const crumb = (/** @type {string} */ key, /** @type {string} */ text) =>
    currentShell()?.onlyRoute
      ? el("span", {}, text)
      : el("a", { href: pageLink(key) + (key === list ? filters : "") }, text);
  return [crumb(snapshot.experimentKey, snapshot.experimentId), " ", crumb(snapshot.key, moment(snapshot.startedAt))];
}
