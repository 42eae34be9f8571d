// A name that may lack room. It is then cut in the middle, since its end most often tells it from its neighbours.

import { el } from "../base/dom.js";

/** @import { Attributes } from "../base/dom.js" */

/** The last words that fit in 12 characters, or else the last 10. */
const ENDS = [/(?<=[-_/:. ])[ -~]{4,12}$/, /[ -~]{1,10}$/];
const ALWAYS_FITS = 16;

/** @param {string} name */
export function longName(name) {
  if (name.length <= ALWAYS_FITS) return name;
  // Parts of a name in a joined or right-to-left script would not read as the whole does.
  const end = ENDS.map((pattern) => pattern.exec(name)?.[0]).find(Boolean);
  if (!end || /[\u0590-\u08ff]/.test(name)) return name;
  return el("span", "long-name", el("span", {}, name.slice(0, -end.length)), el("span", {}, end));
}

/** @param {string} name @param {Attributes} attributes */
export function longNameLink(name, attributes) {
  return el("a", { ...attributes, "aria-label": name }, longName(name));
}
