// "Copy as a block": the command that gives what is on show, ready to paste into a report.

import { urlState } from "../navigation/url_state.js";
import { copyButton } from "./copy_button.js";

/** As a shell reads it. @param {string} word */
function quoted(word) {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`;
}

/** @param {string} flag @param {(string | null | undefined)[]} values Those that are missing are left out. */
export function option(flag, ...values) {
  return values.flatMap((value) => (value ? [flag, value] : []));
}

/** The URL's slice, as `--where` and `--by`. @param {string[]} names */
export function sliceOptions(names = ["where", "by"]) {
  return Object.entries(urlState.pick(names)).flatMap(([name, all]) =>
    option(`--${name}`, ...[all].flat().map(String)),
  );
}

/** An experiment or one of its runs, as the commands name it. @param {string} id @param {string} key */
export function targetOf(id, key) {
  const [, start, milliseconds = "-000"] = /\/(.*T\d\d-\d\d-\d\d)(-\d{3})?/.exec(key) ?? [];
  return start ? `${id}@${start}${milliseconds}` : id;
}

/** @param {() => string[]} words @param {string} start A command that they are added to. */
export function blockButton(words, start = "") {
  const block = () => {
    const command = [start, ...words().map(quoted)].join(" ").trim();
    const fence = "`".repeat(Math.max(2, ...(command.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
    return `${fence}evalpress\n${command}\n${fence}\n`;
  };
  return copyButton("Copy as a block", block, { class: "link as-block", title: "For a report" });
}
