// Keeps the reader's place with each entry of the history: how far the page and its boxes are scrolled, and the focus.
// The browser cannot, because a view is not there yet when Back arrives at it.

import { namesView } from "./route.js";

const SCROLL_PAUSE_MS = 200;
const FRAMES_FOR_ROWS_TO_APPEAR = 10;
const LISTED_LINKS = "td a, th a, li a";

/** @typedef {{top: number, boxes: [left: number, top: number][], link: string | null}} Place */

let placeTimer = 0;
/** How often the reader has taken over. */
let moves = 0;
/** Empty while a view loads, when what is on screen belongs to no entry. */
let addressOnShow = "";

/** @param {string} selector */
function onScreen(selector) {
  return [...document.querySelectorAll(`${namesView() ? "#view" : "#page"} ${selector}`)];
}

/** @param {Element | null} followed */
export function rememberPlace(followed = document.activeElement) {
  clearTimeout(placeTimer);
  if (addressOnShow !== location.href) return;
  const boxes = onScreen(".scroller").map((box) => [box.scrollLeft, box.scrollTop]);
  const link = followed?.closest(LISTED_LINKS)?.getAttribute("href") ?? null;
  history.replaceState({ top: scrollY, boxes, link }, "");
}

/** Shows the current entry, then goes to where the reader left it. @param {() => Promise<unknown>} show */
export async function arrive(show) {
  const [place, address] = [history.state, location.href];
  clearTimeout(placeTimer);
  addressOnShow = "";
  await show();
  if (address !== location.href) return;
  addressOnShow = address;
  if (place) await returnTo(place);
}

/** @param {Place} place */
async function returnTo({ top, boxes, link }) {
  onScreen(".scroller").forEach((box, at) => box.scrollTo(...(boxes[at] ?? [0, 0])));
  const [address, movesBefore] = [location.href, moves];
  // A search fills its page bit by bit, so the place may not be there yet.
  for (let quiet = 0; quiet < FRAMES_FOR_ROWS_TO_APPEAR && address === location.href && moves === movesBefore;) {
    // An event, line or span that the URL names is a surer mark than a height among estimated ones.
    const isMarked = onScreen(".is-target").length > 0;
    if (!isMarked) scrollTo(0, top);
    const [followed] = link ? onScreen(`:is(${LISTED_LINKS})[href="${CSS.escape(link)}"]`) : [];
    if (followed instanceof HTMLElement) followed.focus({ preventScroll: true });
    const isThere = (isMarked || Math.abs(scrollY - top) < 2) && (followed || !link);
    if (isThere && !onScreen("li[aria-busy]").length) return;
    quiet = onScreen("[aria-busy]").length ? 0 : quiet + 1;
    await new Promise(requestAnimationFrame);
  }
}

export function keepPlaces() {
  history.scrollRestoration = "manual";
  const afterPause = () => {
    clearTimeout(placeTimer);
    placeTimer = setTimeout(() => rememberPlace(), SCROLL_PAUSE_MS);
  };
  for (const kind of ["wheel", "pointerdown", "keydown"])
    addEventListener(kind, () => moves++, { capture: true, passive: true });
  addEventListener("scroll", afterPause, { capture: true, passive: true });
  addEventListener(
    "click",
    (event) => event.target instanceof Element && event.target.closest("a") && rememberPlace(event.target),
    true,
  );
}
