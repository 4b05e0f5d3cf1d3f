// An upload, which goes on when the user moves to another page and then shows in the tray.

import { fill, html } from "../dom.js";
import { nameOf, percent } from "../format.js";
import { warnOnLeaving } from "../leaving.js";
import { announce, tray } from "../parts/tray.js";

const { a, button, div, p, progress, strong } = html;

/**
 * Starts `send(onProgress, signal)`, which makes a record that is listed under `section`.
 * Returns `{ element, outcome, watch }`. The outcome is `{ record }`, `{ error }` or, after a
 * cancel, `{}`.
 */
export function startTransfer({ name, section, send }) {
  const stop = new AbortController();
  const bar = progress({ value: 0, "aria-label": "Upload" });
  const status = p({ class: "hint" }, "Uploading…");
  const cancel = button({ type: "button", onclick: () => stop.abort() }, "Cancel");
  const element = div({ class: "drop-zone transfer" }, p(strong(name)), status, bar, cancel);
  const origin = location.hash || "#/";
  let watcher = null;
  let ending = null;

  function onProgress(sent) {
    bar.value = sent;
    fill(status, sent < 1 ? `Uploading… ${percent(sent)}` : "Reading and checking…");
  }

  function announceEnd({ record, error }) {
    const wayBack = origin !== (location.hash || "#/") && a({ href: origin }, "Go back to it");
    if (error) announce("error", `${name} was not uploaded. ${error.message} `, wayBack);
    if (!record) return;
    announce("good", a({ href: `#/${section}/${record.id}` }, nameOf(record)), " is uploaded.");
  }

  /** The caller shows `element`, and hears of the end, even a past one, unless `signal` fires. */
  function watch(onEnd, signal) {
    if (ending) return void (signal.aborted || onEnd(ending));
    if (signal.aborted) return void (watcher ?? tray.append(element));
    watcher = onEnd;
    signal.addEventListener("abort", () => {
      if (watcher !== onEnd) return;
      watcher = null;
      tray.append(element);
    });
  }

  warnOnLeaving(stop, true);
  const outcome = send(onProgress, stop.signal).then(
    (record) => ({ record }),
    (error) => (stop.signal.aborted ? {} : { error }),
  );
  outcome.then((result) => {
    ending = result;
    warnOnLeaving(stop, false);
    (watcher ?? announceEnd)(result);
    watcher = null;
    element.remove();
  });
  return { element, outcome, watch };
}
