// The script of an encrypted site's or a single file's one page: asks for the password, then shows the real page.

import { bytesOf } from "../base/base64.js";
import { button, el } from "../base/dom.js";
import { moveToNewerSite } from "../base/script_loader.js";
import { forget, lastLocking, siteKeys, masterKey, remember, remembered } from "./site_keys.js";
import { showWrappedPage } from "./wrapped_page.js";

/** @import { Shell } from "../base/types.js" */
/** @import { Keys, Lock } from "./site_keys.js" */

/** @type {{lock: Lock | null, script: string, start: string, stamp?: string}} */
const settings = JSON.parse(document.getElementById("shell-settings")?.textContent ?? "");
const held = new Map([...document.querySelectorAll("[data-file]")].map((it) => [it.getAttribute("data-file"), it]));

/** @param {Keys | null} keys @returns {Shell} */
function shellOf(keys) {
  return {
    stamp: settings.stamp,
    isOneFile: held.size > 0,
    async locate(file) {
      const stored = keys && file.startsWith("data/") ? `data/${await keys.nameOf(file)}.js` : file;
      const text = held.get(stored)?.textContent;
      return { stored, held: text && JSON.parse(text) };
    },
    async open(file, base64) {
      try {
        return keys ? await keys.open(file, bytesOf(base64)) : bytesOf(base64);
      } catch {
        throw new Error("A file of this report was changed or damaged, so it is not shown. Ask for a new copy.");
      }
    },
  };
}

/** @param {string} message */
function sayFault(message) {
  /** @type {HTMLElement} */ (document.getElementById("fault")).textContent = message;
}

/** @param {Lock} lock @returns {Promise<Keys>} */
async function unlocked(lock) {
  if (!crypto.subtle) throw new Error("A private report opens only from an https:// address, or from a file.");
  for (const master of remembered(lock)) {
    const keys = await siteKeys(master, lock);
    if (keys) return keys;
  }
  const form = /** @type {HTMLFormElement} */ (document.getElementById("unlock"));
  const [password, onDevice] = /** @type {[HTMLInputElement, HTMLInputElement]} */ ([...form.elements].slice(0, 2));
  form.hidden = false;
  password.focus();
  return new Promise((resolve) => {
    form.addEventListener("submit", async (event) => {
      event.preventDefault();
      sayFault("");
      const master = await masterKey(password.value, lock);
      const keys = await siteKeys(master, lock);
      if (keys) {
        remember(lock, master, onDevice.checked);
        return resolve(keys);
      }
      await moveToNewerSite(); // This page may be from before the password was changed.
      sayFault("That password is wrong.");
      password.select();
    });
  });
}

/** @param {Lock} lock */
function addLockButton(lock) {
  const lockAgain = () => (forget(lock), location.reload());
  const attributes = { class: "quiet", id: "lock", title: "Forget the password in this browser" };
  (document.querySelector("header") ?? document.body).append(button("Lock", lockAgain, attributes));
}

/** Once the site is locked, no other tab stays open, and Back brings no page out of the browser's memory. @param {Lock} lock */
function closeWhenLocked(lock) {
  const opened = lastLocking(lock);
  const close = () => (document.body.replaceChildren(), location.reload());
  addEventListener("storage", () => lastLocking(lock) !== opened && close());
  addEventListener("pageshow", (event) => event.persisted && !remembered(lock).length && close());
}

async function start() {
  Object.assign(window, { evalpressShell: shellOf(null) });
  const shell = shellOf(settings.lock && (await unlocked(settings.lock)));
  Object.assign(window, { evalpressShell: shell });
  if (settings.lock) closeWhenLocked(settings.lock);
  const opening = JSON.parse(new TextDecoder().decode(await shell.open("start", settings.start)));
  shell.onlyRoute = opening.route;
  await showWrappedPage(opening, settings.script);
  if (settings.lock) addLockButton(settings.lock);
}

start().catch((error) => document.body.replaceChildren(el("main", {}, el("p", { role: "alert" }, error.message))));
