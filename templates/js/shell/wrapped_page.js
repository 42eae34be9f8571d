// Puts one of the site's pages, which travel as packs, in the place of the shell's.

import { el } from "../base/dom.js";
import { loadScript, moveToNewerSite } from "../base/script_loader.js";
import { siteLink } from "../base/site.js";
import { loadPack } from "../data/packs.js";

const ANY_SITE = "https://site.invalid/";

/** @param {{overview: string, pages: string, style: string, route: string}} start @param {string} script */
export async function showWrappedPage(start, script) {
  const path = (!start.route && new URLSearchParams(location.search).get("page")) || "index.html";
  const pack = path === "index.html" ? start.overview : new Map(Object.entries(await loadPack(start.pages))).get(path);
  if (!pack) return showMissing();
  const [html, style] = await Promise.all([loadPack(pack), loadPack(start.style)]);
  const page = new DOMParser().parseFromString(html, "text/html");
  for (const link of page.querySelectorAll("a[href]:not([href^='#'])")) {
    const { href } = new URL(link.getAttribute("href") ?? "", ANY_SITE + path);
    if (href.startsWith(ANY_SITE)) link.setAttribute("href", siteLink(href.slice(ANY_SITE.length)));
  }
  const moved = page.getElementById("moved")?.getAttribute("href");
  if (moved) return location.replace(moved + location.hash);
  if (start.route) {
    if (!location.hash.startsWith("#/attempt/")) history.replaceState(null, "", start.route);
    for (const aboutAllRuns of page.querySelectorAll("#page > *, .top nav > *, #search")) aboutAllRuns.remove();
  }

  const sheet = new CSSStyleSheet();
  sheet.replaceSync(style);
  document.adoptedStyleSheets = [sheet];
  document.getElementById("shell-style")?.remove();
  document.title = page.title;
  document.documentElement.dataset.root = page.documentElement.dataset.root;
  document.documentElement.classList.toggle("shows-view", /^#\/[^?]/.test(location.hash));
  document.body.replaceWith(page.body);
  await loadScript(script, () => null);
  document.getElementById(location.hash.slice(1))?.scrollIntoView();
}

async function showMissing() {
  await moveToNewerSite();
  const home = el("a", { href: siteLink("index.html") }, "Go to the overview");
  document.body.replaceChildren(el("main", {}, el("h1", {}, "This page is not in the report"), el("p", {}, home)));
}
