// What the page's own tables gain from a script: a button that copies each as a block, and a head that stays in view.

import { el } from "../base/dom.js";
import { blockButton } from "../widgets/block_button.js";

/** A head sticks to the window only outside a scrolling box, and only a table that is too wide needs one. */
function keepHeadsInView() {
  const fit = (/** @type {Element} */ box) =>
    box.classList.toggle("fits", (box.firstElementChild?.scrollWidth ?? 0) <= box.clientWidth + 1);
  for (const box of document.querySelectorAll("#page .scroller.whole")) {
    const observer = new ResizeObserver(() => requestAnimationFrame(() => fit(box)));
    for (const each of [box, ...box.children]) observer.observe(each);
  }
}

export function finishTables() {
  keepHeadsInView();
  for (const heading of document.querySelectorAll("[data-block]:not(figure)")) {
    const copy = blockButton(() => [], heading.getAttribute("data-block") ?? "");
    if (heading.matches("h2")) {
      const row = el("div", "heading of-section");
      heading.replaceWith(row);
      row.append(heading, copy);
    } else heading.append(copy);
  }
}
