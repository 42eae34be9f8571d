// Messages in the window's corner, which show wherever the page is scrolled to and outlast a change of view.

import { button, el } from "./dom.js";

const SHOWN_MS = 5000;

/** @type {Map<string, HTMLElement>} */
const shown = new Map();
const corner = el("div", { class: "announcements", "aria-live": "polite" });

/**
 * It replaces the last message on its topic. A fault stays until then, or until it is closed.
 * @param {string} text @param {{topic?: string, isFault?: boolean, stays?: boolean}} options
 */
export function announce(text, { topic = "", isFault = false, stays = false } = {}) {
  const node = el("p", { role: isFault && "alert" }, el("span", {}, text));
  if (isFault) node.append(button("Close", () => node.remove()));
  else if (!stays) setTimeout(() => node.remove(), SHOWN_MS);
  shown.get(topic)?.remove();
  shown.set(topic, node);
  if (!corner.isConnected) document.body.append(corner);
  corner.append(node);
}
