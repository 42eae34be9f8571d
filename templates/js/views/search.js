// #/search?q=TEXT: experiments and evals by id. With &in=KIND: the attempts whose text holds it.

import { el, setChildren } from "../base/dom.js";
import { capitalized } from "../base/wording.js";
import { loadCatalogue } from "../data/catalogue.js";
import { urlState } from "../navigation/url_state.js";
import { linkToLocator } from "../widgets/typed_locators.js";
import { idResults } from "../search/id_results.js";
import { KINDS, kindsNamed } from "../search/passages.js";
import { Scan } from "../search/scan.js";
import { textResults } from "../search/text_results.js";
import { checkControl, searchControl } from "../widgets/controls.js";
import { loadFailure, missingPart } from "../widgets/messages.js";

/** @import { Catalogue, Panel, View } from "../base/types.js" */

/** @param {string} name @param {string} label @param {string[][]} choices Each a value and its words. */
function selectControl(name, label, choices) {
  /** @type {HTMLSelectElement} */
  const node = el(
    "select",
    { "aria-label": label, change: () => urlState.set({ [name]: node.value || null, shown: null }) },
    choices.map(([value, words]) => el("option", { value }, words)),
  );
  const update = () => {
    const value = urlState.get(name) ?? "";
    if (![...node.options].some((option) => option.value === value)) node.append(el("option", { value }, value));
    node.value = value;
  };
  return { node, update };
}

/** @param {Catalogue} catalogue @param {boolean} takesEveryRun @returns {Panel} */
function textPanel(catalogue, takesEveryRun) {
  const [query, kinds] = [urlState.get("q") ?? "", kindsNamed(urlState.get("in") ?? "")];
  const [scope, unknown] = [urlState.get("scope"), kinds.find((kind) => !KINDS.includes(kind))];
  const experiments = catalogue.experiments.filter(({ id }) => !scope || `${id}/`.startsWith(`${scope}/`));
  if (unknown !== undefined) return { node: el("p", "notice", `"${unknown}" is no kind of text. Choose one above.`) };
  if (!experiments.length) return { node: missingPart("notice", `"${scope}" is not in this site. Choose above.`) };
  if (!query.trim()) return { node: el("p", "faint", "Type a word or a phrase. Upper and lower case match alike.") };
  return textResults(new Scan(query.replace(/\n/g, " "), kinds, experiments, takesEveryRun));
}

/** In text, a word such as a decorator's name may start as a locator does. @param {string} query */
function attemptNamed(query) {
  return urlState.get("in") && /^@[^1]/.test(query) ? undefined : linkToLocator(query);
}

/** @returns {Promise<View>} */
export async function searchView() {
  const catalogue = await loadCatalogue();
  const search = searchControl(urlState, "q", "Words, a phrase or a locator", { shown: null });
  search.node.addEventListener("keydown", (event) => {
    const link = event.key === "Enter" && attemptNamed(search.node.value);
    if (link) location.href = link;
  });
  const kind = selectControl("in", "Search in", [
    ["", "Ids and descriptions"],
    ["all", "All text"],
    ...["transcripts", "tools", ...KINDS].map((name) => [name, capitalized(name.replace("-", " "))]),
  ]);
  const names = new Set(catalogue.experiments.flatMap(({ group, id }) => [group, id]).filter(Boolean));
  const scope = selectControl("scope", "Experiments", [["", "All experiments"], ...[...names].map((id) => [id, id])]);
  const everyRun = checkControl(urlState, "all", "Earlier runs too");
  const [offer, results] = [el("p"), el("div")];
  const hasChanged = urlState.watcher(["q", "in", "scope", "all"]);
  /** @type {Promise<Panel & {findsAny?: () => boolean}> | undefined} */
  let ids;
  /** @returns {NonNullable<typeof ids>} */
  const idPanel = () => (ids ??= idResults(catalogue).catch((error) => ({ node: loadFailure(error) })));
  /** @type {Panel | undefined} */
  let text;

  const update = async () => {
    if (urlState.get("else")) {
      const [address, { findsAny }] = [location.href, await idPanel()];
      if (address === location.href)
        urlState.set({ else: null, in: findsAny?.() === false ? urlState.get("else") : null }, true);
      return;
    }
    const [query, isInText] = [urlState.get("q") ?? "", Boolean(urlState.get("in"))];
    for (const control of [search, kind, scope, everyRun]) control.update();
    scope.node.hidden = everyRun.node.hidden = !isInText;
    const link = attemptNamed(query);
    setChildren(
      offer,
      link
        ? el("a", { href: link }, "Open this attempt")
        : !isInText && query && el("a", urlState.anchor({ in: "all" }), `Search the attempts' text for “${query}”`),
    );
    offer.hidden = !offer.firstChild;
    if (hasChanged()) text = isInText ? textPanel(catalogue, everyRun.isOn()) : undefined;
    /** @type {Panel} */
    const panel = text ?? (await idPanel());
    if (text && panel !== text) return;
    if (results.firstChild !== panel.node) setChildren(results, panel.node);
    panel.update?.();
  };
  const toolbar = el("div", "toolbar", search.node, kind.node, scope.node, everyRun.node);
  return { title: "Search", node: el("div", {}, el("h1", {}, "Search"), toolbar, offer, results), update };
}
