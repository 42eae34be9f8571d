// Which series a chart over steps shows: those in the URL's `series=`, or else the ones that it came with.

import { button, el, setChildren } from "../base/dom.js";
import { fixed } from "../base/wording.js";
import { loadPack } from "../data/packs.js";
import { urlState } from "../navigation/url_state.js";
import { loadFailure } from "../widgets/messages.js";
import { pagePart } from "../widgets/page_part.js";

/** @import { Panel } from "../base/types.js" */

const [LINE_HEIGHT, MOST_NAMED_ENDS] = [13, 20];

/** @param {Element} element */
const nameOf = (element) => element.getAttribute("data-series") ?? "";

export function chosenSeries() {
  return [urlState.pick(["series"]).series ?? []].flat().map(String);
}

/** As `spread` in charts/point_labels.py. @param {Element} plot */
function spreadEnds(plot) {
  const heightOf = (/** @type {Element} */ end) => Number(end.firstElementChild?.getAttribute("y1"));
  const ends = [...plot.querySelectorAll(".series:not([display]) .end")].sort((a, b) => heightOf(a) - heightOf(b));
  let above = -Infinity;
  for (const [at, end] of ends.entries()) {
    above = Math.max(heightOf(end), above + LINE_HEIGHT);
    const y = String(Math.min(above, Number(plot.getAttribute("height")) - (ends.length - 1 - at) * LINE_HEIGHT));
    end.firstElementChild?.setAttribute("y2", y);
    end.lastElementChild?.setAttribute("y", y);
  }
}

/** @param {HTMLElement} figure @param {() => void} onAdded @returns {Panel} */
export function seriesChooser(figure, onAdded) {
  const [plots, legend] = [[...figure.querySelectorAll(".plot")], figure.querySelector(".legend")];
  const entries = () => [...(legend?.children ?? [])];
  const [usual, leftOut] = [entries().map(nameOf), figure.querySelector(".left-out")];
  const [usualNote, box] = [leftOut?.textContent ?? "", el("div", { class: "chooser", hidden: true })];
  const filter = el("input", { type: "search", placeholder: "Find a series", "aria-label": "Find a series" });
  const offered = el("div", "offered chips");
  /** @type {Promise<void> | undefined} */
  let loading;

  async function addOthers() {
    if (!figure.dataset.more) return;
    const part = pagePart(await loadPack(figure.dataset.more));
    legend?.append(...part.querySelectorAll("li"));
    part.querySelectorAll(".plot").forEach((each, at) => plots[at]?.querySelector(".lines")?.append(...each.children));
    onAdded();
  }

  /** @param {string[]} shown */
  function offer(shown) {
    const names = entries().map(nameOf);
    const found = names.filter((name) => name.toLowerCase().includes(filter.value.toLowerCase()));
    const focused = offered.contains(document.activeElement) && document.activeElement?.textContent;
    const chips = found
      .sort(new Intl.Collator("en", { numeric: true }).compare)
      .map((name) =>
        button(
          name,
          () => urlState.set({ series: shown.includes(name) ? shown.filter((it) => it !== name) : [...shown, name] }),
          { "aria-pressed": String(shown.includes(name)) },
        ),
      );
    const onlyFound = filter.value && button("Show only these", () => urlState.set({ series: found }));
    setChildren(offered, onlyFound, chips);
    chips.find((chip) => chip.textContent === focused)?.focus();
  }

  async function update() {
    const asked = chosenSeries();
    if (!asked.length && box.hidden && !loading) return;
    await (loading ??= addOthers().catch((error) => figure.append(loadFailure(error))));
    const names = entries().map(nameOf);
    const known = chosenSeries().filter((name) => names.includes(name));
    const shown = known.length ? known : usual;
    for (const each of figure.querySelectorAll("[data-series]")) {
      const [name, value] = each.matches("li") ? ["hidden", ""] : ["display", "none"];
      if (shown.includes(nameOf(each))) each.removeAttribute(name);
      else each.setAttribute(name, value);
    }
    figure.classList.toggle("crowded", shown.length > MOST_NAMED_ENDS);
    plots.forEach(spreadEnds);
    const unknown = asked.filter((name) => !known.includes(name)).map((name) => `There is no series "${name}" here.`);
    const count = known.length ? `${fixed(shown.length, 0)} of ${fixed(names.length, 0)} series are shown.` : usualNote;
    leftOut?.replaceChildren([count, ...unknown].join(" "));
    offer(shown);
  }

  const toggle = button(
    "Choose series",
    () => {
      box.hidden = !box.hidden;
      toggle.ariaExpanded = String(!box.hidden);
      update();
    },
    { class: "link", "aria-expanded": "false" },
  );
  filter.addEventListener("input", update);
  const reset = button("Reset", () => urlState.set({ series: null }));
  box.append(el("div", "toolbar", filter, reset), offered);
  figure.querySelector(".caption .tools")?.prepend(toggle);
  figure.querySelector(".caption")?.after(box);
  return { node: figure, update };
}
