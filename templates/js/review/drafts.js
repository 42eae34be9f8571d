// The form's two boxes. What is typed in them outlives a reload, and a visit to another attempt.

import { el } from "../base/dom.js";

/** @import { Attributes } from "../base/dom.js" */
/** @typedef {{tags: string[], untags: string[]}} TagChange */

/** @param {string} locator @param {Attributes} attributes */
export function noteBox(locator, attributes) {
  const [key, node] = [`evalpress-note ${locator}`, el("textarea", attributes)];
  const keep = (/** @type {string} */ text) => sessionStorage.setItem(key, (node.value = text));
  node.value = sessionStorage.getItem(key) ?? "";
  node.addEventListener("input", () => sessionStorage.setItem(key, node.value));
  return {
    node,
    hasDraft: () => Boolean(node.value.trim()),
    /** Empties the box at once, so that the next note can start. */
    take() {
      const note = node.value;
      keep("");
      return note;
    },
    putBack: (/** @type {string} */ note) => keep([note, node.value].filter(Boolean).join("\n")),
  };
}

/** @param {string[]} tags @param {string[]} others */
function without(tags, others) {
  return tags.filter((tag) => !others.includes(tag));
}

/** A draft is what was added and taken off, so it leaves alone the tags that came meanwhile. @param {string} locator @param {Attributes} attributes */
export function tagBox(locator, attributes) {
  const [key, node] = [`evalpress-tag-change ${locator}`, el("input", attributes)];
  /** The tags as last heard from the server, and as they were when the box was last filled. @type {string[][]} */
  let [standing = [], base = []] = [];
  let hasLeft = true;
  const typed = () => [...new Set(node.value.split(",").map((tag) => tag.trim()))].filter(Boolean);
  /** @returns {TagChange} */
  const draft = () => JSON.parse(sessionStorage.getItem(key) ?? '{"tags": [], "untags": []}');
  const keep = (/** @type {TagChange} */ change) => sessionStorage.setItem(key, JSON.stringify(change));
  function fill() {
    if (node === document.activeElement) return;
    const { tags, untags } = draft();
    base = standing;
    node.value = [...without(base, untags), ...without(tags, base)].join(", ");
  }
  node.addEventListener("input", () => keep({ tags: without(typed(), base), untags: without(base, typed()) }));
  // So that typing adds a tag, and does not lengthen the last. Not on a return from another window, in mid-word.
  node.addEventListener("blur", () => (hasLeft = node !== document.activeElement));
  node.addEventListener("focus", () => {
    if (hasLeft && typed().length) node.value = node.value.replace(/[,\s]*$/, ", ");
  });
  return {
    node,
    hasDraft: () => Object.values(draft()).flat().length > 0,
    show(/** @type {string[]} */ tags) {
      standing = tags;
      fill();
    },
    take() {
      const change = draft();
      sessionStorage.removeItem(key);
      standing = [...without(standing, change.untags), ...without(change.tags, standing)];
      fill();
      return change;
    },
    putBack(/** @type {TagChange} */ { tags, untags }) {
      keep({ tags: [...tags, ...draft().tags], untags: [...untags, ...draft().untags] });
    },
  };
}
