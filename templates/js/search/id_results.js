// The experiments and evals, anywhere in the site, whose id or description has a query's words.

import { el, setChildren } from "../base/dom.js";
import { plural } from "../base/wording.js";
import { loadPack } from "../data/packs.js";
import { evalCell, textCell } from "../lists/cells.js";
import { lazyTable } from "../lists/lazy_table.js";
import { pageLink } from "../navigation/links.js";
import { urlState } from "../navigation/url_state.js";
import { wordMatcher } from "../widgets/controls.js";
import { missingPart } from "../widgets/messages.js";

/** @import { Catalogue, Panel } from "../base/types.js" */
/** @import { Column } from "../lists/cells.js" */

/** @param {Catalogue} catalogue @returns {Promise<Panel & {findsAny: () => boolean}>} */
export async function idResults(catalogue) {
  /** @type {[group: string, id: string, description: string][]} */
  const names = (await Promise.all(catalogue.evalNames.map(loadPack))).flat();
  const evals = names.map(([group, id, description]) => ({
    group,
    id,
    description,
    text: `${group} ${id} ${description}`.toLowerCase(),
  }));
  /** @type {Column<(typeof evals)[0]>[]} */
  const columns = [
    {
      key: "eval",
      name: "Eval",
      className: "c-eval",
      value: ({ id }) => id,
      cell: ({ group, id }) => evalCell("td", group, id),
    },
    {
      key: "group",
      name: "Group",
      className: "c-group",
      value: ({ group }) => group,
      cell: ({ group }) => textCell(group),
    },
    {
      key: "description",
      name: "Description",
      value: ({ description }) => description,
      cell: ({ description }) => textCell(description, "faint"),
    },
  ];
  const table = lazyTable("Evals found", columns);
  const [count, experiments] = [
    el("span", { class: "faint", role: "status" }),
    el("nav", { class: "chips", "aria-label": "Experiments found" }),
  ];
  const none = el("div");
  const find = () => {
    const matches = wordMatcher(urlState.get("q"));
    const found = evals.filter(({ text }) => matches(text));
    const named = catalogue.experiments.filter(({ id, title }) => matches(`${id} ${title}`.toLowerCase()));
    return { found, named };
  };
  const findsAny = () => Object.values(find()).some((each) => each.length);
  const update = () => {
    const { found, named } = find();
    table.node.hidden = !found.length;
    count.textContent = plural(found.length, "eval");
    setChildren(
      experiments,
      named.slice(0, 20).map(({ key, id }) => el("a", { href: pageLink(key) }, id)),
    );
    setChildren(none, !found.length && !named.length && missingPart("faint", "No id or description has these words."));
    table.show(found);
  };
  return {
    node: el("div", {}, el("p", {}, count), experiments, none, table.node),
    update,
    findsAny,
  };
}
