// Under `evalpress view`, reloads the page when the site has been built again.

import { endRoundIfLeft, isInRound } from "../navigation/review_round.js";
import { areKeysHeld } from "../navigation/typed_ahead.js";

/** Only the preview server marks a page with its build. @param {string} build */
export function reloadAfterNextBuild(build) {
  endRoundIfLeft();
  addEventListener("hashchange", endRoundIfLeft);
  const timer = setInterval(async () => {
    const latest = await fetch("/_build").then(
      (response) => response.text(),
      () => null,
    );
    // A reload would swallow a reviewer's keys. The form shows the newest review without one.
    if (latest === build || isInRound() || areKeysHeld() || document.querySelector(".review-form:focus-within")) return;
    clearInterval(timer);
    if (latest) location.reload();
  }, 1000);
}
