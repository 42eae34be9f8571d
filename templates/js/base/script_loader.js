// The one way in which a page loads more: packs, and the code behind each `import()`.
// Both are classic scripts that hand over a value, because browsers block fetch() and modules on file://.

import { el } from "./dom.js";
import { currentShell, pageData, SITE_ROOT } from "./site.js";

/** @type {Map<string, Promise<any>>} */
const requested = new Map();
/** The stamp of the site that an older page came here for. */
const cameFor = new URLSearchParams(location.search).get("site");

/**
 * Loads a script once, or again if it failed.
 * @template Opened
 * @param {string} file From the site's root.
 * @param {(value: any) => Opened | Promise<Opened>} open Makes what is kept from what the script handed over.
 * @param {boolean} isKept If not, the next call loads it again.
 * @returns {Promise<Opened>}
 */
export function loadScript(file, open, isKept = true) {
  let opened = requested.get(file);
  if (!opened) {
    opened = valueOf(file).then(open);
    if (isKept) requested.set(file, opened);
    opened.catch(() => requested.delete(file));
  }
  return opened;
}

/**
 * A tab may be open, or a page cached, from before the last publish. If so, this leaves for the same place in the
 * newer site, and never settles. Otherwise it tells whether this site is known to be the newest.
 */
export async function moveToNewerSite() {
  const shell = currentShell();
  if (shell?.isOneFile) return true;
  const stamp = shell?.stamp ?? pageData().stamp;
  // Firefox cuts a loading page short when a link is clicked, and starts it all the same. Moving would undo the click.
  if (!stamp) return false;
  const latest = await runScript({ src: `${shell ? "" : SITE_ROOT}evalpress-latest.js?at=${Date.now()}` });
  if (!latest || latest === stamp) return Boolean(latest);
  if (latest === cameFor) return false;
  const address = new URL(location.href);
  address.searchParams.set("site", String(latest));
  location.replace(address);
  return new Promise(() => {});
}

/** Keeps what only served to get past the caches out of the links that people copy. */
export function tidyAddress() {
  const search = location.search.replace(/[?&]site=\w+$/, "");
  if (cameFor) history.replaceState(history.state, "", location.pathname + search + location.hash);
}

/** @param {string} file */
async function valueOf(file) {
  const { stored, held } = (await currentShell()?.locate(file)) ?? { stored: SITE_ROOT + file };
  const value = held && file.startsWith("data/") ? held : await runScript(held ? { text: held } : { src: stored });
  if (value) return value;
  const isNewest = await moveToNewerSite();
  throw new Error(`${stored} did not load. ${isNewest ? "It is missing or damaged." : "Check the connection."}`);
}

/** What it handed over, if anything. @param {{src: string} | {text: string}} source @returns {Promise<unknown>} */
function runScript(source) {
  return new Promise((resolve) => {
    const script = Object.assign(el("script"), source, { evalpressValue: null });
    const settle = () => (script.remove(), resolve(script.evalpressValue));
    script.addEventListener("load", settle);
    script.addEventListener("error", settle);
    document.head.append(script);
    if ("text" in source) settle();
  });
}

/** Each script calls this as it runs. The element keeps it, since a shell's loader may be the one that waits. @param {unknown} value */
export function handOver(value) {
  if (document.currentScript) Object.assign(document.currentScript, { evalpressValue: value });
}

Object.assign(window, { evalpressPack: handOver, evalpressModules: handOver });
