// What a search of the attempts' text shows: its progress, how the attempts with a hit did, and the hits.

import { button, el, setChildren } from "../base/dom.js";
import { withoutEscapes } from "../base/terminal_codes.js";
import { fixed, moment, percent, plural } from "../base/wording.js";
import { attemptLink } from "../navigation/links.js";
import { urlState } from "../navigation/url_state.js";
import { Z_95 } from "../statistics/estimates.js";
import { loadFailure, missingPart } from "../widgets/messages.js";
import { verdictLabel } from "../widgets/verdicts.js";

/** @import { Hit } from "./hits.js" */
/** @import { Scan, Searched } from "./scan.js" */

/** Few, because with an index only the attempts on show cost a pack. */
const FIRST_SHOWN = 10;
const MORE_SHOWN = 30;
const REDRAW_MS = 100;

/** With Wilson's interval. @param {Record<string, number>} outcomes @param {string} side */
function rateText({ passed = 0, failed = 0, errored = 0 }, side) {
  const [n, square] = [passed + failed + errored, Z_95 ** 2];
  if (!n) return [];
  const centre = (passed + square / 2) / (n + square);
  const reach = (Z_95 * Math.sqrt((passed * (n - passed)) / n + square / 4)) / (n + square);
  const interval = `${percent(Math.max(0, centre - reach))} to ${percent(Math.min(1, centre + reach))}`;
  return [`${percent(passed / n)} of ${fixed(n, 0)} ${side} passed (95% interval ${interval})`];
}

/** @param {string} locator @param {Hit} hit */
function hitLine(locator, { kinds, event, file, before, match, after }) {
  const place = event ? { tab: "transcript", event, find: match } : kinds[0] === "diffs" ? { tab: "diff" } : {};
  const label = (kinds.at(-1) ?? "").slice(0, -1).replace("-", " ") + (event ? ` ${event}` : "");
  const text = [withoutEscapes(before), el("mark", {}, match), withoutEscapes(after)];
  return el(
    "p",
    "hit",
    el("a", { href: attemptLink(locator, place), title: file }, label),
    el("span", { dir: "auto" }, text),
  );
}

/** @param {Scan} scan @param {Searched} attempt */
function attemptItem(scan, attempt) {
  const { locator, outcome, id, source } = attempt.row;
  const heading = el(
    "p",
    "hit-heading",
    verdictLabel(outcome),
    el("a", { href: attemptLink(locator) }, el("code", {}, locator)),
    el("strong", {}, id),
    el("span", "faint", `${source.experimentId} · ${moment(source.startedAt)}`),
  );
  const item = el("li", { "aria-busy": "true" }, heading);
  scan
    .read(attempt)
    .finally(() => item.removeAttribute("aria-busy"))
    .then(
      ({ first, count }) =>
        setChildren(
          item,
          heading,
          first.map((hit) => hitLine(locator, hit)),
          count > first.length && el("p", "faint", `And ${plural(count - first.length, "more line")}.`),
        ),
      (error) => item.append(loadFailure(error)),
    );
  return item;
}

/** The scan runs while the node is on the page. @param {Scan} scan */
export function textResults(scan) {
  let [isCancelled, drawn] = [false, 0];
  const limit = () => Number(urlState.get("shown")) || FIRST_SHOWN;
  const [status, rates] = [el("span", { role: "status", "aria-busy": "true" }), el("p", "faint")];
  const bar = el("progress", { "aria-label": "Searched so far", value: 0 });
  const cancel = button("Cancel", () => {
    isCancelled = true;
    end("Cancelled. ");
  });
  const list = el("ol", { class: "hits", "aria-label": "Attempts with a hit" });
  const more = button("Show more", () => urlState.set({ shown: limit() + MORE_SHOWN }, true), { hidden: true });
  const gap = el("p", { class: "notice", hidden: true });
  const node = el("section", {}, el("div", "toolbar", status, bar, cancel), rates, gap, list, more);

  const update = () => {
    list.append(...scan.found.slice(list.childElementCount, limit()).map((each) => attemptItem(scan, each)));
    more.hidden = scan.found.length <= list.childElementCount;
  };
  /** @param {string} state */
  const draw = (state) => {
    const { found, searched, partial, outcomes } = scan;
    const sides = [...rateText(outcomes.withHit, "with a hit"), ...rateText(outcomes.without, "without")];
    status.textContent = `${state}${found.length ? `Hits in ${fixed(found.length, 0)} of` : "No hit in"} ${plural(searched, "attempt")}.`;
    rates.textContent = found.length && sides.length ? `${sides.join("; ")}.` : "";
    gap.hidden = !partial;
    gap.textContent = `This site lacks the transcript or diff of ${plural(partial, "attempt")}. Those count only where the rest of their text has a hit, and never in a pass rate.`;
    [bar.value, drawn] = [scan.progress, performance.now()];
    update();
  };
  /** @param {string} state */
  const end = (state) => {
    if (cancel.hidden) return;
    draw(state);
    bar.hidden = cancel.hidden = true;
    status.removeAttribute("aria-busy");
  };
  const goesOn = () => {
    if (isCancelled || !node.isConnected) return false;
    if (performance.now() - drawn > REDRAW_MS) draw("Searching… ");
    return true;
  };
  status.textContent = "Searching…";
  scan.run(goesOn).then(
    (isComplete) => {
      if (isComplete) end("");
      if (isComplete && !scan.found.length) list.before(missingPart("faint", "Masked secrets cannot be found."));
    },
    (error) => {
      end("Stopped early. ");
      rates.after(loadFailure(error));
    },
  );
  return { node, update };
}
