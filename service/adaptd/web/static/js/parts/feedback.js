// What the page says about its state: notices, empty states, and content still on its way.

import { fill, html } from "../dom.js";
import { inPageWords } from "../wording.js";

const { div, h2, p } = html;

/** `tone` is "info", "good", "warning" or "error". */
export const notice = (tone, ...content) =>
  div({ class: `notice ${tone}`, role: tone === "error" && "alert" }, content);

export const warningNotices = (warnings) =>
  warnings.map((warning) => notice("warning", inPageWords(warning.message)));

export const emptyState = (title, explanation, action) =>
  div({ class: "empty" }, h2(title), p(explanation), action);

/** A placeholder that becomes the promised content, or the reason there is none. */
export function whenReady(promise) {
  const slot = div({ "aria-busy": "true" }, p({ class: "hint" }, "Loading…"));
  promise
    .catch((error) => notice("error", error.message))
    .then((content) => {
      fill(slot, content).ariaBusy = null;
    });
  return slot;
}
