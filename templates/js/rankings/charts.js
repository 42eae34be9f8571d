// A chart shows the value of the point nearest the pointer or in focus, and arrow keys go from point to point.

import { button, el } from "../base/dom.js";
import { blockButton, option } from "../widgets/block_button.js";
import { download } from "../widgets/download.js";
import { standaloneSvg } from "./chart_file.js";
import { chosenSeries, seriesChooser } from "./chart_series.js";

/** @import { Panel } from "../base/types.js" */

const REACH_PX = 40;
/** @type {Record<string, number>} */
const MOVES = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };

/** @param {Element} point */
function centreOf(point) {
  const { x, y, width, height } = point.getBoundingClientRect();
  return { x: x + width / 2, y: y + height / 2 };
}

/** @param {Element} point */
function leadsHere(point) {
  const { pathname, search } = new URL(point.getAttribute("href") ?? "", location.href);
  return (
    pathname.replace(/index\.html$/, "") + search === location.pathname.replace(/index\.html$/, "") + location.search
  );
}

/** @param {HTMLElement} figure @returns {Panel[]} */
export function wireChart(figure) {
  const drawing = /** @type {HTMLElement} */ (figure.querySelector(".plots"));
  const shown = () => /** @type {SVGElement[]} */ ([...drawing.querySelectorAll(".series:not([display]) a")]);
  const readout = el("div", { class: "readout", hidden: true, "aria-hidden": "true" });

  function wirePoints() {
    for (const title of drawing.querySelectorAll(".series a > title")) {
      const point = /** @type {Element} */ (title.parentElement);
      point.ariaLabel = title.textContent;
      title.remove(); // The browser's own tooltip would cover ours.
      point.classList.toggle("is-here", leadsHere(point));
      point.addEventListener("focus", () => read(point));
      point.addEventListener("blur", () => read());
    }
    shown()[0]?.setAttribute("tabindex", "0");
  }

  /** @param {Element} [point] */
  function read(point) {
    for (const each of drawing.querySelectorAll(".is-read")) each.classList.remove("is-read");
    readout.hidden = !point;
    if (!point) return;
    for (const each of [point, point.closest(".series")]) each?.classList.add("is-read");
    readout.textContent = point.ariaLabel;
    const [{ x, y }, box] = [centreOf(point), figure.getBoundingClientRect()];
    const left = Math.min(x - box.x - readout.offsetWidth / 2, box.width - readout.offsetWidth);
    readout.style.left = `${Math.max(0, left)}px`;
    readout.style.top = `${y - box.y - readout.offsetHeight - 12}px`;
  }

  wirePoints();
  drawing.addEventListener("pointermove", ({ clientX, clientY }) => {
    const points = shown();
    const distances = points.map(centreOf).map(({ x, y }) => Math.hypot(x - clientX, y - clientY));
    read(points[distances.indexOf(Math.min(REACH_PX, ...distances))]);
  });
  drawing.addEventListener("pointerleave", ({ pointerType }) => pointerType === "touch" || read());
  drawing.addEventListener("keydown", (event) => {
    if (event.key === "Escape") read();
    if (!MOVES[event.key] || event.altKey) return;
    event.preventDefault();
    const points = shown();
    points[points.findIndex((point) => point === event.target) + (MOVES[event.key] ?? 0)]?.focus();
  });
  const { block = "" } = figure.dataset;
  const hasChoice = block.endsWith("--over step") && (figure.dataset.more || figure.querySelector(".legend li + li"));
  const title = figure.querySelector(".caption b")?.textContent ?? "";
  const name = `${title.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-")}.svg`;
  const save = button("Download SVG", () => download(name, standaloneSvg(figure)), { class: "link" });
  const series = () => chosenSeries().filter((each) => figure.querySelector(`li[data-series="${CSS.escape(each)}"]`));
  const copy = block && blockButton(() => (hasChoice ? option("--series", ...series()) : []), block);
  figure.querySelector(".caption")?.append(el("span", "tools", copy, save));
  figure.append(readout);
  return hasChoice ? [seriesChooser(figure, wirePoints)] : [];
}
