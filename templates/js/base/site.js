// What the builder wrote into this page about its site.

/** @import { Json, Shell } from "./types.js" */

/** The way up from this page to the overview. Empty on the overview itself. */
export const SITE_ROOT = document.documentElement.dataset.root ?? "";

/** @returns {Json} */
export function pageData() {
  return JSON.parse(document.getElementById("site-data")?.textContent ?? "{}");
}

/** Only an encrypted site and a single file have one. @returns {Shell | undefined} */
export function currentShell() {
  return Reflect.get(window, "evalpressShell");
}

/** A link from when the site was encrypted names its page in `?page=`. The mark keeps a 404 page from leading back. */
export function leaveShellAddress() {
  const page = new URLSearchParams(location.search).get("page") ?? "";
  if (/^((experiments|benchmarks|reports)(\/\w[\w.-]*){2}|overview\.html)$/.test(page)) {
    location.replace(`${SITE_ROOT}${page}?site=plain${location.hash}`);
  }
}

/** The address of a page. Behind a shell, every page has the shell's. @param {string} path From the site's root. */
export function siteLink(path) {
  if (!currentShell()) return SITE_ROOT + path;
  const [, page, fragment] = /^([^#]*)(.*)$/.exec(path) ?? [];
  const shell = location.pathname.split("/").pop();
  return `./${shell}${page && page !== "index.html" ? `?page=${page}` : ""}${fragment}`;
}
