// Keys that are typed while an attempt loads are meant for it. They wait, and are played to it in their order.

import { announce } from "../base/announcements.js";

const TEXT_BOXES = "input[type=search], input[type=text], textarea";
/** A browser does nothing for a key that a script sends. @type {Record<string, () => unknown>} */
const EDITS = {
  Enter: () => document.execCommand("insertLineBreak"),
  Backspace: () => document.execCommand("delete"),
  Delete: () => document.execCommand("forwardDelete"),
  SelectAll: () => document.execCommand("selectAll"),
  ArrowLeft: () => getSelection()?.modify("move", "left", "character"),
  ArrowRight: () => getSelection()?.modify("move", "right", "character"),
  Home: () => getSelection()?.modify("move", "backward", "lineboundary"),
  End: () => getSelection()?.modify("move", "forward", "lineboundary"),
};

/** @type {{key: string, shiftKey?: boolean, text?: string}[]} */
const held = [];
let waits = 0;

/** @param {EventTarget | null} target */
export function takesTyping(target) {
  return target instanceof Element && target.matches(`${TEXT_BOXES}, select`);
}

/** @param {Promise<unknown>} arrival */
export async function holdKeysUntil(arrival) {
  waits++;
  try {
    await arrival;
  } catch (error) {
    dropKeys(); // They were not meant for what is still on show.
    throw error;
  } finally {
    waits--;
    while (!waits && held.length) playNextKey();
  }
}

export function areKeysHeld() {
  return waits > 0;
}

function playNextKey() {
  const { key = "", shiftKey, text } = held.shift() ?? {};
  const target = document.activeElement ?? document.body;
  if (!target.dispatchEvent(new KeyboardEvent("keydown", { key, shiftKey, bubbles: true, cancelable: true }))) return;
  if (target.matches(TEXT_BOXES)) {
    if (text) document.execCommand("insertText", false, text);
    else EDITS[key]?.();
  } else if (text) {
    // It may have been meant to open a box, and then the letters after it are no shortcuts.
    dropKeys(text);
  }
}

function dropKeys(first = "") {
  const rest = held.splice(0).map((each) => each.text ?? " ");
  if (rest.length) announce(`The page could not take these keys: ${first}${rest.join("")}`, { isFault: true });
}

/** @param {KeyboardEvent} event */
function holdKey(event) {
  if (!waits || takesTyping(event.target)) return;
  const isCommand = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
  const key = isCommand && event.key === "a" ? "SelectAll" : isCommand ? "" : event.key;
  const text = [...key].length === 1 ? key : undefined;
  const isEdit = !event.altKey && (key in EDITS || key === "Tab" || key === "Escape");
  if (!(held.length ? text || isEdit : /^\w$/.test(key) && !event.altKey)) return;
  event.preventDefault();
  event.stopPropagation();
  if (!event.repeat) held.push({ key, shiftKey: event.shiftKey, text });
}

export function watchTypingAhead() {
  addEventListener("keydown", holdKey, true);
  addEventListener("paste", (event) => {
    if (held.length && !takesTyping(event.target))
      held.push({ key: "Paste", text: event.clipboardData?.getData("text") });
  });
}
