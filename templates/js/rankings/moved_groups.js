// A link may name a group on the front page: `#group-KEY` and `#/?GROUP.sort=KEY`.

import { currentRoute, decodedOrAsIs } from "../navigation/route.js";

/** @import { Panel } from "../base/types.js" */

/** Leads such a link to the group's own page. @param {HTMLElement} list @returns {Panel} */
export function movedGroups(list) {
  function update() {
    const { parts, params } = currentRoute();
    const links = parts.length ? [] : [...list.querySelectorAll("a")];
    const named = links.find((link) => `#${link.id}` === decodedOrAsIs(location.hash));
    const sorted = links.find(({ dataset }) =>
      ["", "/folders"].some((table) => params.has(`${dataset.benchmark}${table}.sort`)),
    );
    if (named) location.replace(named.href);
    else if (sorted) location.replace(sorted.href + location.hash);
  }
  return { node: list, update };
}
