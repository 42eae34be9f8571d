// Under `evalpress view`, the form that writes an attempt's review.

import { button, el } from "../base/dom.js";
import { noteBox, tagBox } from "./drafts.js";
import { saveReview, standingReview, undoSave } from "./saves.js";

/** @import { Attempt, Json, Review } from "../base/types.js" */
/** @import { Answer } from "./saves.js" */

/** @param {string} name @param {string} key */
function keyed(name, key) {
  return { "aria-keyshortcuts": key, title: `${name} (${key})` };
}

/**
 * @param {Attempt} attempt
 * @param {(review: Review | null) => unknown} showReview
 * @param {() => Promise<unknown>} keepPlace Called before each save.
 */
export async function reviewForm({ record, snapshot }, showReview, keepPlace) {
  const naming = { locator: record.locator, experiment: snapshot.experimentId, eval: record.id };
  /** @type {Review | null} */
  let review;
  try {
    review = await standingReview(naming);
  } catch (error) {
    return el("p", "notice", /** @type {Error} */ (error).message);
  }
  const noteAttributes = { rows: 1, placeholder: "Add a note (n)", "aria-label": "Note", ...keyed("Note", "n") };
  const tagAttributes = { type: "text", placeholder: "Tags, with commas (t)", "aria-label": "Tags" };
  const note = noteBox(record.locator, noteAttributes);
  const tags = tagBox(record.locator, { ...tagAttributes, ...keyed("Tags", "t") });
  let waiting = 0;

  function show() {
    showReview(review);
    if (!waiting) tags.show(review?.tags ?? []); // Until then, the box is ahead of the server.
  }

  /** @param {Promise<Answer | null>} request @param {() => unknown} onFault */
  async function follow(request, onFault = () => {}) {
    waiting++;
    const answer = await request;
    waiting--;
    if (answer) review = answer.review;
    else onFault();
    show();
  }

  /** @param {Json} said @param {string} done @param {() => unknown} [onFault] */
  function save(said, done, onFault) {
    const placeKept = keepPlace().catch(() => {}); // The stepper reports a list that does not load.
    const wording = () => done + (note.hasDraft() || tags.hasDraft() ? " What you typed is still a draft." : "");
    follow(saveReview(naming, said, wording, placeKept), onFault);
  }

  function saveBoxes() {
    for (const { node } of [note, tags]) node.blur();
    if (!note.hasDraft() && !tags.hasDraft()) return;
    const [text, change] = [note.take(), tags.take()];
    save({ note: text, ...change }, "Saved.", () => (note.putBack(text), tags.putBack(change)));
  }

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    const box = [note.node, tags.node].find((node) => node === event.target);
    if (!box || event.isComposing) return;
    if (event.key === "Escape") box.blur();
    else if (event.key === "Enter" && !event.shiftKey) saveBoxes();
    // The browser's own Tab would select the tags, and the next letter would replace them.
    else if (event.key === "Tab" && box === note.node && !event.shiftKey) tags.node.focus();
    else if (event.key === "Tab" && box === tags.node && event.shiftKey) note.node.focus();
    else return;
    event.preventDefault();
  }

  const action = (/** @type {string} */ name, /** @type {string} */ key, /** @type {() => unknown} */ click) =>
    button(`${name} (${key})`, click, keyed(name, key));
  const verdicts = Object.entries({ Pass: "passed", Fail: "failed", Error: "errored", Skip: "skipped" }).map(
    ([name, verdict]) => action(name, verdict.charAt(0), () => save({ verdict }, `Saved as ${verdict}.`)),
  );
  show();
  return el(
    "div",
    { class: "review-form", role: "group", "aria-label": "Review this attempt", keydown: onKey },
    el("div", "toolbar", note.node, tags.node, button("Save", saveBoxes)),
    el(
      "div",
      "toolbar",
      verdicts,
      action("Clear", "x", () => (tags.show([]), save({ clear: true }, "Cleared."))),
      action("Undo", "u", () => follow(undoSave(naming))),
    ),
  );
}
