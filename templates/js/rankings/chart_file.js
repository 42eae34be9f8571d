// A chart as a file, put together as templates/chart.svg does it. Its plots have their colours as attributes.

import { svg } from "../base/dom.js";

const [LEFT, TOP, LINE, CHARACTER] = [58, 30, 16, 6];

/** @param {Element} plot @param {number} x @param {number} y */
function placed(plot, x, y) {
  const [width, height] = [plot.getAttribute("data-width"), plot.getAttribute("height")];
  const copy = svg("svg", { x, y, width, height, overflow: "visible" }, ...plot.cloneNode(true).childNodes);
  for (const unseen of copy.querySelectorAll("[display]")) unseen.remove();
  for (const link of copy.querySelectorAll("a")) {
    if (link.ariaLabel) link.prepend(svg("title", {}, link.ariaLabel));
    for (const { name } of [...link.attributes]) link.removeAttribute(name);
  }
  return copy;
}

/** @param {HTMLElement} figure */
export function standaloneSvg(figure) {
  const plots = [...figure.querySelectorAll(".plot")];
  const right = Number(/right-(\d+)/.exec(figure.className)?.[1]);
  const across = plots.length === 4 ? 2 : Math.min(plots.length, 3);
  const cellWidth = LEFT + Number(plots[0]?.getAttribute("data-width")) + right;
  const cellHeight = TOP + Number(plots[0]?.getAttribute("height")) + (figure.matches(".slanted") ? 100 : 44);
  const [width, bottom] = [across * cellWidth + 8, 26 + cellHeight * Math.ceil(plots.length / across)];
  const entries = [...figure.querySelectorAll(".legend:not(.at-ends) li:not([hidden])")];
  const legend = entries.map((entry, at) => {
    const [color, transform] = [entry.firstElementChild?.getAttribute("color"), `translate(12 ${bottom + LINE * at})`];
    const name = svg("text", { x: 28, y: 8, fill: "#1c2128" }, entry.textContent);
    return svg("g", { color, transform }, entry.querySelector("path")?.cloneNode(), name);
  });
  const caption = figure.querySelector("figcaption")?.textContent?.trim() ?? "";
  const notes = (caption.match(new RegExp(`\\S.{0,${Math.floor(width / CHARACTER)}}(?!\\S)|\\S+`, "g")) ?? []).map(
    (note, at) => svg("text", { x: 12, y: bottom + LINE * (legend.length + at + 1), fill: "#59626f" }, note),
  );
  const height = bottom + LINE * (legend.length + notes.length) + 12;
  const title = figure.querySelector(".caption b")?.textContent;
  const file = svg(
    "svg",
    { width, height, "font-family": "Helvetica, Arial, sans-serif", "font-size": 11.5 },
    svg("rect", { width, height, fill: "#fff" }),
    svg("text", { x: 12, y: 24, fill: "#1c2128", "font-size": 14, "font-weight": 600 }, title),
    plots.map((each, at) => placed(each, LEFT + cellWidth * (at % across), 56 + cellHeight * Math.floor(at / across))),
    legend,
    notes,
  );
  file.setAttribute("viewBox", `0 0 ${width} ${height}`);
  return new XMLSerializer().serializeToString(file);
}
