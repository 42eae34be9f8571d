// Starts a page. Its script holds what every page needs; the rest is loaded by `import()` when it is used.

import { handOver, tidyAddress } from "./base/script_loader.js";
import { currentShell, leaveShellAddress } from "./base/site.js";
import { arrive, keepPlaces } from "./navigation/place.js";
import { currentRoute, namesView } from "./navigation/route.js";
import { watchTypingAhead } from "./navigation/typed_ahead.js";
import { wirePagePanels } from "./page/page_panels.js";
import { loadAttemptView, showRoute } from "./page/router.js";
import { submitSearch } from "./page/search_box.js";
import { runShortcut } from "./page/shortcuts.js";
import { restoreTheme, switchTheme } from "./page/theme.js";

function wirePage() {
  document.getElementById("theme")?.addEventListener("click", switchTheme);
  document.getElementById("search")?.addEventListener("submit", submitSearch);
  document.addEventListener("keydown", runShortcut);
  watchTypingAhead();
  const { build } = document.documentElement.dataset;
  if (build) import("./page/live_reload.js").then((module) => module.reloadAfterNextBuild(build));
}

function start() {
  wirePage();
  const listing = wirePagePanels();
  keepPlaces();
  addEventListener("hashchange", () => arrive(showRoute));
  arrive(() => Promise.all([showRoute(), listing]));
}

restoreTheme();
// Before the body is parsed, so that a link to an attempt never flashes the overview.
document.documentElement.classList.add("has-script");
document.documentElement.classList.toggle("shows-view", namesView());
tidyAddress();
if (!currentShell()) leaveShellAddress();
// A shell loads this script once the page is there, and waits for its word.
if (currentShell()) {
  handOver(true);
  start();
} else {
  // While the page and its styles are still on their way. The router says so if it fails.
  if (currentRoute().parts[0] === "attempt") loadAttemptView().catch(() => {});
  addEventListener("DOMContentLoaded", start);
}
