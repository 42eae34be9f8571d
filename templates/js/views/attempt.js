// #/attempt/@locator: one attempt.

import { attemptOrMessage } from "../attempt/choice.js";
import { attemptCrumbs } from "../attempt/crumbs.js";
import { attemptFacts } from "../attempt/facts.js";
import { stepper } from "../attempt/stepper.js";
import { attemptSummary } from "../attempt/summary.js";
import { artifactTabs } from "../attempt/tabs.js";
import { breadcrumbs, el, setChildren } from "../base/dom.js";
import { currentShell, pageData } from "../base/site.js";
import { routeLink } from "../navigation/route.js";
import { urlState } from "../navigation/url_state.js";
import { copyButton } from "../widgets/copy_button.js";
import { verdictLabel } from "../widgets/verdicts.js";

/** @import { Review, View } from "../base/types.js" */

const PLACE_PARAMS = ["pick", "tab", "event", "match", "find", "tools", "raw", "file", "line", "span", "others"];

/** Where the site is published, unless this is the published site. */
function siteAddress() {
  const isLocal = ["", "localhost", "127.0.0.1"].includes(location.hostname);
  const here = location.href.replace(/[?#].*/, "");
  return (isLocal && pageData().baseUrl) || (location.protocol === "file:" ? here : here.replace(/index\.html$/, ""));
}

/** @param {string[]} parts @returns {Promise<View>} */
export async function attemptView(parts) {
  const attempt = await attemptOrMessage(parts.join("/").trim(), urlState);
  if ("node" in attempt) return attempt;
  const { record } = attempt;
  const tabs = artifactTabs(attempt, urlState);
  const permanentLink = () => siteAddress() + routeLink(`attempt/${record.locator}`, urlState.pick(PLACE_PARAMS));
  const shareLink = () => new URL(`a/${record.locator}.html`, siteAddress()).href;
  const steps = stepper(attempt);
  const actions = el(
    "div",
    "toolbar",
    !currentShell()?.onlyRoute && steps.nodes,
    copyButton("Copy link", permanentLink, { "aria-keyshortcuts": "c", title: "Copy the permanent link (c)" }),
    pageData().hasSharePages &&
      copyButton("Copy share link", shareLink, { title: "A link that shows a preview in chat" }),
    copyButton("Copy as a prompt", async () => (await import("../attempt/prompt.js")).promptOf(attempt)),
    copyButton("Copy as a block", () => `\`\`\`evalpress\nshow ${attempt.record.locator}\n\`\`\`\n`, {
      title: "For a report",
    }),
  );
  const [title, said] = [el("h1"), el("div")];
  const summary = attemptSummary(attempt, urlState);
  let facts = attemptFacts(attempt);
  const body = el("div", "attempt", summary, facts, tabs.node);
  const isServed = Boolean(document.documentElement.dataset.token);
  const shown = attempt.review || isServed ? await import("../review/shown.js") : null;
  const showReview = (/** @type {Review | null} */ review) => {
    const before = attempt.outcome;
    Object.assign(attempt, { review, outcome: review?.verdict ?? attempt.graderOutcome });
    setChildren(title, verdictLabel(attempt.outcome), " ", record.id);
    setChildren(said, shown?.reviewBox(attempt));
    if (attempt.outcome !== before) facts.replaceWith((facts = attemptFacts(attempt)));
    if (title.isConnected) document.title = document.title.replace(`: ${before} ·`, `: ${attempt.outcome} ·`);
  };
  showReview(attempt.review ?? null);
  if (isServed)
    summary.prepend(await (await import("../review/form.js")).reviewForm(attempt, showReview, steps.keepPlace));
  summary.insertBefore(said, isServed ? (summary.children[1] ?? null) : summary.firstChild);
  const heading = el("div", "heading", title, actions);
  const node = el("div", {}, breadcrumbs(attemptCrumbs(attempt)), heading, body);
  return { title: `${record.id}: ${attempt.outcome}`, node, update: () => tabs.update?.() };
}
