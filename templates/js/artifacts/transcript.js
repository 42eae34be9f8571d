// An attempt's events as a conversation, with a search of its own.

import { button, el, setChildren } from "../base/dom.js";
import { fixed } from "../base/wording.js";
import { loadItems } from "../data/attempts.js";
import { cutsIn, loadCut } from "../data/values.js";
import { checkControl, searchControl } from "../widgets/controls.js";
import { lazyBlocks, markTarget } from "../widgets/lazy_blocks.js";
import { renderedBlock } from "../widgets/text_block.js";
import { holdsMatch, markMatches, matchesIn, termPattern } from "./matches.js";
import { turnBody } from "./turn_body.js";
import { turnsOf } from "./turns.js";

/** @import { Attempt, Panel } from "../base/types.js" */
/** @import { UrlState } from "../navigation/url_state.js" */
/** @import { Turn } from "./turns.js" */

const MOST_TOOLS_OPEN_AT_FIRST = 30;

/** @param {Turn} turn */
function searchedParts({ event, result }) {
  const { type, callId, role, tool, loc, evalpress, ...shown } = event;
  return [shown, result?.output];
}

/** Raw, if styling would hide the match, as when it runs into a formula. @param {Turn} turn @param {RegExp} find @param {boolean} isRaw @returns {HTMLElement} */
function markedBody(turn, find, isRaw) {
  const body = turnBody(turn, { find, isRaw, opensTools: true, isForcedOpen: true });
  markMatches(body, find);
  return turn.html && !isRaw && !matchesIn(body).length ? markedBody(turn, find, true) : body;
}

/** How many matches a reader sees in a turn. One that its layout hides counts once. @param {Turn} turn @param {RegExp} find @param {boolean} isRaw */
function countMatches(turn, find, isRaw) {
  const parts = searchedParts(turn);
  const prose = turn.html && (turn.prose ??= renderedBlock(turn.html).textContent ?? "");
  if (!holdsMatch([parts, prose], find, true)) return 0;
  return matchesIn(markedBody(turn, find, isRaw)).length || Number(holdsMatch(parts, find));
}

/** @param {Attempt} attempt @param {UrlState} state @returns {Promise<Panel>} */
export async function transcriptPanel(attempt, state) {
  const turns = turnsOf(await loadItems(attempt, "events"));
  const toolCount = turns.filter(({ event }) => event.type === "action.called").length;
  const search = searchControl(state, "find", "Find in the transcript", { event: null, match: null });
  const tools = checkControl(state, "tools", "Open tool calls", toolCount <= MOST_TOOLS_OPEN_AT_FIRST);
  const raw = checkControl(state, "raw", "Raw text");
  const [list, position] = [el("div"), el("span", { class: "faint", role: "status" })];
  const [looksChanged, targetChanged] = [
    state.watcher(["find", "tools", "raw"]),
    state.watcher(["event", "match", "find"]),
  ];
  /** Each match, and its place among those of its turn. @type {{turn: Turn, nth: number}[]} */
  let hits = [];
  /** @type {ReturnType<typeof lazyBlocks> | undefined} */
  let blocks;

  const named = () => turns.find((turn) => [turn.number, turn.resultNumber].includes(Number(state.get("event"))));
  const target = () => named() ?? hits[0]?.turn;
  const currentHit = () => {
    const [turn, nth] = [target(), Number(state.get("match") ?? 1) - 1];
    return hits.findLastIndex((hit) => hit.turn === turn && hit.nth <= nth);
  };
  const step = (/** @type {number} */ by) => {
    const hit = hits.at((currentHit() + by) % hits.length);
    if (hit) state.set({ event: hit.turn.number, match: hit.nth ? hit.nth + 1 : null }, true);
  };
  // "Show all", and scrolling through a huge text, bring text that has no marks yet.
  const newText = new MutationObserver((changes) => {
    const find = termPattern(state.get("find"));
    const events = new Set(changes.map(({ target }) => target instanceof Element && target.closest(".event")));
    for (const event of events) if (find && event) markMatches(event, find);
    newText.takeRecords();
  });
  newText.observe(list, { childList: true, subtree: true });
  const steps = el(
    "span",
    {},
    button("↑", () => step(-1), { "aria-label": "Previous match" }),
    " ",
    button("↓", () => step(1), { "aria-label": "Next match" }),
  );
  search.node.addEventListener(
    "keydown",
    (event) => event.key === "Enter" && position.textContent && step(event.shiftKey ? -1 : 1),
  );

  async function redraw() {
    const find = termPattern(state.get("find"));
    if (find) await Promise.all(turns.flatMap((turn) => cutsIn(searchedParts(turn))).map(loadCut));
    const [opensTools, isRaw] = [tools.isOn(), raw.isOn()];
    hits = turns.flatMap((turn) =>
      Array.from({ length: find ? countMatches(turn, find, isRaw) : 0 }, (_, nth) => ({ turn, nth })),
    );
    const hitSet = new Set(hits.map((hit) => hit.turn));
    const render = (/** @type {Turn} */ turn) => {
      const body =
        find && hitSet.has(turn)
          ? markedBody(turn, find, isRaw)
          : turnBody(turn, { find, isRaw, opensTools, isForcedOpen: false });
      const link = {
        class: "anchor",
        ...state.anchor({ event: turn.number }),
        "aria-label": `Link to event ${turn.number}`,
      };
      const node = el("div", turn.depth ? "event nested" : "event", el("a", link, "#"), body);
      if (turn.depth) node.style.setProperty("--depth", String(Math.min(turn.depth, 6)));
      return node;
    };
    const heightOf = (/** @type {Turn} */ { event }) => (event.type === "message" ? 90 : opensTools ? 160 : 36);
    blocks = lazyBlocks({ items: turns, blockSize: 16, heightOf, render });
    setChildren(list, blocks.nodes);
  }

  async function update() {
    for (const control of [search, tools, raw]) control.update();
    const isRedrawn = looksChanged();
    if (isRedrawn) {
      position.textContent = "";
      await redraw();
    }
    const turn = target();
    steps.hidden = !hits.length;
    if (state.get("find"))
      position.textContent = hits.length ? `${fixed(currentHit() + 1, 0)} of ${fixed(hits.length, 0)}` : "No match";
    if (!targetChanged() && !isRedrawn) return;
    const node = turn && blocks?.reveal(turns.indexOf(turn));
    node?.querySelector("details")?.setAttribute("open", "");
    list.style.setProperty("--covered", `${toolbar.offsetHeight}px`);
    markTarget(list, node, toolbar.offsetHeight);
    const mark = node && matchesIn(node)[hits[currentHit()]?.nth ?? 0];
    list.querySelector("mark.current")?.classList.remove("current");
    mark?.classList.add("current");
    // In a long event, the match may be screens below its start.
    mark?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }
  const toolbar = el(
    "div",
    "toolbar finder",
    search.node,
    steps,
    position,
    el("span", "push"),
    toolCount && tools.node,
    turns.some((turn) => turn.html) && raw.node,
  );
  return { node: el("div", {}, toolbar, list), update };
}
