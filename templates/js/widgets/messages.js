// What is shown in place of something that is missing or did not load.

import { button, el } from "../base/dom.js";
import { moveToNewerSite } from "../base/script_loader.js";
import { currentShell } from "../base/site.js";

/** @import { Attributes } from "../base/dom.js" */
/** @import { Child, View } from "../base/types.js" */

/** @param {string} title @param {...(Child | Child[])} body @returns {View} */
export function messageView(title, ...body) {
  const words = currentShell()?.onlyRoute ? "Go to this file's attempt" : "Go to the overview";
  const home = el("p", {}, el("a", { href: "#/" }, words));
  return { title, node: el("div", "message", el("h1", {}, title), ...body, home) };
}

/** For a view of something that the site lacks, which a newer one may have. @param {string} title @param {...(Child | Child[])} body */
export async function missingView(title, ...body) {
  if (await moveToNewerSite()) return messageView(title, ...body);
  throw new Error("It is not in this copy of the site, which may be old.");
}

/** The same for a part of a view, which shows meanwhile. @param {Attributes | string} attributes @param {...(Child | Child[])} body */
export function missingPart(attributes, ...body) {
  moveToNewerSite();
  return el("p", attributes, ...body);
}

/** @param {unknown} error */
export function loadFailure(error) {
  const cause = error instanceof Error ? error.message : String(error);
  return el(
    "p",
    { class: "notice", role: "alert" },
    `${cause} `,
    button("Reload", () => location.reload()),
  );
}
