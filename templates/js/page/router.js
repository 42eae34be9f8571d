// Shows what the URL names: the page as it came, or one of the views, which share the overview's page.

import { setChildren } from "../base/dom.js";
import { currentShell, SITE_ROOT, siteLink } from "../base/site.js";
import { currentRoute } from "../navigation/route.js";
import { holdKeysUntil } from "../navigation/typed_ahead.js";
import { urlState } from "../navigation/url_state.js";
import { loadFailure, messageView, missingView } from "../widgets/messages.js";
import { updatePagePanels } from "./page_panels.js";

/** @import { View } from "../base/types.js" */

export const loadAttemptView = () => import("../views/attempt.js");

/**
 * Each view, and the parameters whose change makes it another view.
 * @type {Map<string, {make: (parts: string[]) => Promise<View>, params: string[]}>}
 */
const VIEWS = new Map([
  [
    "attempt",
    {
      make: async (/** @type {string[]} */ parts) => (await loadAttemptView()).attemptView(parts),
      params: ["pick", "list"],
    },
  ],
  [
    "side",
    {
      make: async (parts) => (await import("../views/side_by_side.js")).sideBySideView(parts),
      params: ["a.pick", "b.pick"],
    },
  ],
  [
    "compare",
    {
      make: async () => (await import("../views/compare.js")).compareView(),
      params: ["base", "new", "measure", "benchmark", "same"],
    },
  ],
  ["matrix", { make: async () => (await import("../views/matrix.js")).matrixView(), params: ["group", "benchmark"] }],
  [
    "slices",
    { make: async () => (await import("../rankings/sliced_leaderboard.js")).slicesView(), params: ["benchmark"] },
  ],
  [
    "eval",
    { make: async () => (await import("../views/eval.js")).evalView(), params: ["group", "with", "id", "run", "all"] },
  ],
  ["search", { make: async () => (await import("../views/search.js")).searchView(), params: [] }],
]);
const PAGE_TITLE = document.title;

/** @type {{identity: string, view?: View}} */
let onShow = { identity: "" };

export async function showRoute() {
  const [name = "", ...parts] = currentRoute().parts;
  if (name && SITE_ROOT) return location.replace(siteLink(`index.html${location.hash}`));
  const onlyRoute = currentShell()?.onlyRoute;
  if (onlyRoute && name !== "attempt") return location.replace(onlyRoute);
  if (!name) return showPage();
  if (name !== "attempt") {
    const route = currentRoute().parts.join("/");
    // The view says so itself if the catalogue does not load.
    await import("./former_names.js").then(({ renameInAddress }) => renameInAddress()).catch(() => {});
    if (route !== currentRoute().parts.join("/")) return;
  }
  const { make, params = [] } = VIEWS.get(name) ?? {};
  const identity = JSON.stringify([name, parts, urlState.pick(params)]);
  if (identity !== onShow.identity) {
    const showing = (onShow = { identity });
    const arrival = showView(showing, make?.(parts) ?? missingView("Page not found"));
    // A moment after the update below has started, which gives the tabs their addresses.
    if (name === "attempt") holdKeysUntil(arrival.then());
    await arrival;
    if (showing !== onShow) return;
  }
  await onShow.view?.update?.();
}

/** @param {typeof onShow} showing @param {Promise<View>} making */
async function showView(showing, making) {
  const holder = /** @type {HTMLElement} */ (document.getElementById("view"));
  const focusedId = holder.contains(document.activeElement) && document.activeElement?.id;
  holder.setAttribute("aria-busy", "true");
  document.documentElement.classList.add("shows-view");
  const view = await making.catch((error) => messageView("This could not be shown", loadFailure(error)));
  if (showing !== onShow) return;
  showing.view = view;
  setChildren(holder, view.node);
  holder.removeAttribute("aria-busy");
  document.title = `${view.title} · ${PAGE_TITLE}`;
  scrollTo(0, 0);
  view.node.tabIndex = -1;
  ((focusedId && document.getElementById(focusedId)) || view.node).focus({ preventScroll: true });
}

function showPage() {
  const cameFromView = Boolean(onShow.identity);
  onShow = { identity: "" };
  document.documentElement.classList.remove("shows-view");
  document.getElementById("view")?.replaceChildren();
  document.title = PAGE_TITLE;
  updatePagePanels();
  if (!cameFromView) return;
  scrollTo(0, 0);
  document.getElementById(location.hash.slice(1))?.scrollIntoView();
}
