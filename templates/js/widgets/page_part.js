// A part of a page that came in a pack.

import { SITE_ROOT, siteLink } from "../base/site.js";
import { builtBlock } from "./text_block.js";

/** Its links start from the site's root, and a shell gives pages other addresses. @param {string} html */
export function pagePart(html) {
  const part = builtBlock(html);
  for (const link of part.querySelectorAll("a[href]")) {
    link.setAttribute("href", siteLink(link.getAttribute("href")?.slice(SITE_ROOT.length) ?? ""));
  }
  return part;
}
