// Sends reviews to `evalpress view` one after another, so that quick keys take effect in their order.

import { announce } from "../base/announcements.js";
import { unanswered } from "../navigation/review_round.js";

/** @import { Json, Review } from "../base/types.js" */
/** @typedef {{locator: string, experiment: string, eval: string}} Naming */
/** @typedef {{review: Review | null, changed: boolean}} Answer */

const SAVED = "evalpress-saved";

/** @type {Promise<unknown>} */
let queue = Promise.resolve();

addEventListener("beforeunload", (event) => unanswered.size && event.preventDefault());

/** @param {Naming} naming @param {Json} said @returns {Promise<Answer>} */
async function send(naming, said) {
  const response = await fetch("/_review", {
    method: "POST",
    headers: { "X-Evalpress-Token": document.documentElement.dataset.token ?? "" },
    body: JSON.stringify({ ...naming, ...said }),
    referrerPolicy: "same-origin", // Under the page's own policy, some browsers send no Origin.
  }).catch(() => {
    throw new Error("evalpress view does not answer. Start it again, then reload this page.");
  });
  const answer = await response.json();
  if (answer.error) throw new Error(answer.error);
  return answer;
}

/** @param {Naming} naming */
export async function standingReview(naming) {
  await queue;
  return (await send(naming, {})).review;
}

/** The attempts of this tab's saves, the newest last. @returns {Naming[]} */
function savedHere() {
  return JSON.parse(sessionStorage.getItem(SAVED) ?? "[]");
}

/** @template T @param {() => Promise<T>} task */
function inTurn(task) {
  const done = queue.then(task).finally(() => unanswered.delete(done));
  announce("Saving…", { topic: "review", stays: true });
  unanswered.add(done);
  queue = done;
  return done;
}

/** Null after a fault. @param {Naming} naming @param {Json} said @param {(answer: Answer) => string} wording */
async function sendAndTell(naming, said, wording) {
  try {
    const answer = await send(naming, said);
    announce(`${naming.eval}: ${wording(answer)}`, { topic: "review" });
    return answer;
  } catch (error) {
    const words = [said.note, said.tags?.join(", "), said.verdict].filter(Boolean).join("; ").slice(0, 80);
    const text = `${said.undo ? "Not taken back" : "Not saved"} for ${naming.eval}${words && ` (${words})`}`;
    announce(`${text}: ${/** @type {Error} */ (error).message}`, { topic: text, isFault: true });
    announce(`${naming.eval}: Nothing changed.`, { topic: "review" });
    return null;
  }
}

/** @param {Naming} naming @param {Json} said @param {() => string} done @param {Promise<unknown>} ready */
export function saveReview(naming, said, done, ready) {
  return inTurn(async () => {
    await ready;
    const answer = await sendAndTell(naming, said, ({ changed }) => (changed ? done() : "It already says this."));
    if (answer?.changed) sessionStorage.setItem(SAVED, JSON.stringify([...savedHere(), naming]));
    return answer;
  });
}

/** Takes back this tab's last save, or else that of the attempt on show. Gives an answer only for that attempt. @param {Naming} onShow */
export function undoSave(onShow) {
  return inTurn(async () => {
    const saved = savedHere();
    const naming = saved.pop() ?? onShow;
    sessionStorage.setItem(SAVED, JSON.stringify(saved));
    const answer = await sendAndTell(naming, { undo: true }, () => "Its last save was taken back.");
    return JSON.stringify(naming) === JSON.stringify(onShow) ? answer : null;
  });
}
