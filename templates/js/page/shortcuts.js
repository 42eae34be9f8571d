// Keyboard shortcuts.

import { takesTyping } from "../navigation/typed_ahead.js";

/** Any control can have a shortcut, by naming it in aria-keyshortcuts. @param {KeyboardEvent} event */
export function runShortcut(event) {
  // The browser's own Escape empties a search box first.
  if (event.key === "Escape" && event.target instanceof HTMLInputElement && !event.target.value) event.target.blur();
  if (takesTyping(event.target) || event.ctrlKey || event.metaKey || event.altKey || event.key.length > 1) return;
  const control = document.querySelector(`[aria-keyshortcuts="${CSS.escape(event.key)}"]`);
  if (!(control instanceof HTMLElement)) return;
  // While another view loads, the form on screen is still that of the last attempt.
  if (control.matches("[aria-busy] .review-form *")) return;
  event.preventDefault();
  if (control.matches("textarea, input[type=text]")) control.focus();
  else if (control instanceof HTMLInputElement) control.select();
  else control.click();
}
