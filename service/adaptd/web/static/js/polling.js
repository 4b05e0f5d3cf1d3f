// Keeping a page up to date.

import { fill, html } from "./dom.js";
import { show } from "./navigation.js";
import { notice } from "./parts/feedback.js";

/** Whether a failure may pass by itself. */
export const isOutage = (error) => error.status === 0 || error.status >= 500;

/** Runs `step` after every pause until the user leaves. Returns a place that tells of outages. */
export function poll(signal, milliseconds, step) {
  const trouble = html.div();
  async function run() {
    if (signal.aborted) return;
    try {
      if (!document.hidden) await step();
      fill(trouble);
    } catch (error) {
      // For anything else the page has its own error states.
      if (!isOutage(error)) return signal.aborted || show();
      fill(trouble, notice("warning", "Lost touch with the service. Still trying…"));
    }
    setTimeout(run, milliseconds);
  }
  setTimeout(run, milliseconds);
  return trouble;
}
