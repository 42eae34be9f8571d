// The header's search box, which takes words, a locator or a link to an attempt.
// Words that are in no id are looked for in all text.

import { viewLink } from "../navigation/links.js";
import { linkToLocator } from "../widgets/typed_locators.js";

/** @param {SubmitEvent} event */
export function submitSearch(event) {
  event.preventDefault();
  const query = String(new FormData(/** @type {HTMLFormElement} */ (event.target)).get("q")).trim();
  location.href = linkToLocator(query) ?? viewLink("search", { q: query, else: "all" });
}
