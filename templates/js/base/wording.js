// Figures as people read them. Python words them alike, and a test holds the two together.

export const NOT_MEASURED = "–";
const HALF = 0.5 + 1e-9; // In binary, 0.575 is a little less than that.

/** @param {number} value @param {number} places */
export function fixed(value, places) {
  const rounded = Math.floor(Math.abs(value) * 10 ** places + HALF) / 10 ** places;
  const [whole = "", fraction] = rounded.toFixed(places).split(".");
  return (value < 0 && rounded ? "-" : "") + whole.replace(/\B(?=(\d{3})+$)/g, ",") + (fraction ? `.${fraction}` : "");
}

/** @param {number | null} rate */
export function percent(rate) {
  return rate === null ? NOT_MEASURED : `${fixed(rate * 100, 1)}%`;
}

/** @param {number | null} usd */
export function money(usd, isEstimate = false) {
  if (usd === null) return NOT_MEASURED;
  const places = Math.abs(usd) >= 0.1 || usd === 0 ? 2 : Math.min(8, 1 - Math.floor(Math.log10(Math.abs(usd))));
  return `${isEstimate ? "~" : ""}$${fixed(usd, places)}`;
}

/** @param {number | null} count */
export function quantity(count) {
  if (count === null) return NOT_MEASURED;
  for (const [size, suffix] of /** @type {const} */ ([
    [1e9, "B"],
    [1e6, "M"],
    [1e3, "k"],
  ])) {
    if (Math.abs(count) >= Math.max(size * 0.99995, 1e4)) return fixed(count / size, 1) + suffix;
  }
  return fixed(count, 0);
}

/** @param {number | null} ms */
export function duration(ms) {
  if (ms === null) return NOT_MEASURED;
  if (ms < 999.5) return `${fixed(ms, 0)} ms`;
  if (ms < 59950) return `${fixed(ms / 1000, 1)} s`;
  const seconds = Math.floor(ms / 1000 + 0.5);
  const twoDigits = (/** @type {number} */ value) => String(Math.floor(value) % 60).padStart(2, "0");
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${twoDigits(seconds)}s`;
  return `${Math.floor(seconds / 3600)}h ${twoDigits(seconds / 60)}m`;
}

/** @param {number | null} value */
export function scoreText(value) {
  if (value === null) return NOT_MEASURED;
  const size = Math.abs(value);
  if ((size > 0 && size < 0.001) || size >= 1e15) return value.toExponential(2).replace(/e(.)(\d)$/, "e$10$2");
  const text = fixed(value, size >= 1000 ? 0 : size >= 10 ? 1 : 3);
  return text.includes(".") ? text.replace(/\.?0+$/, "") : text;
}

/** The decimal places that an interval of ± `reach` supports. @param {number | null} reach @param {string} unit */
export function placesFor(reach, unit) {
  if (!reach) return null;
  const places = 1 - Math.floor(Math.log10(unit === "rate" ? reach * 100 : reach) + 1e-9);
  return Math.max(0, Math.min(places, unit === "rate" ? 2 : 8));
}

/** A measure's value in its unit. @param {number} value @param {string} unit @param {number | null} places */
export function figure(value, unit, places = null) {
  if (unit === "rate") return `${fixed(value * 100, places ?? 1)}%`;
  if (unit === "usd") return money(value);
  if (unit === "tokens") return quantity(value);
  if (unit === "ms") return duration(value);
  return places === null || Math.abs(value) >= Math.max(1000, 10 ** (6 - places))
    ? scoreText(value)
    : fixed(value, places);
}

/** With its sign. That of two rates is in percentage points. @param {number} difference @param {string} unit @param {number | null} places */
export function change(difference, unit, places = null) {
  return (difference < 0 ? "−" : "+") + figure(Math.abs(difference), unit, places).replace("%", "");
}

/** @param {string} text */
export function capitalized(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** To the minute, in UTC. @param {string} time */
export function moment(time) {
  const date = new Date(/T[\d:.]+$/.test(time) ? `${time}Z` : time);
  return Number.isNaN(date.getTime()) ? time : date.toISOString().slice(0, 16).replace("T", " ");
}

/** @param {number} count @param {string} noun */
export function plural(count, noun) {
  return `${fixed(count, 0)} ${noun}${count === 1 ? "" : "s"}`;
}
