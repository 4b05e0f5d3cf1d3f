// A job that is queued or running.

import { get } from "../api.js";
import { fill, html } from "../dom.js";
import { duration, percent } from "../format.js";
import { show } from "../navigation.js";
import { notice, warningNotices } from "../parts/feedback.js";
import { methodTitles } from "../parts/methods.js";
import { catchUp, lossesCard } from "./events.js";
import { isLive, stageTitle } from "./status.js";

const { div, p, progress, section } = html;

const POLL_MILLISECONDS = 800;

function timeLeft({ status, progress: { fraction, eta_seconds: seconds } }) {
  if (status === "queued") return "Jobs run in the order they were started";
  const left = seconds === null ? "working out the time left" : `about ${duration(seconds)} left`;
  return `${percent(fraction)} · ${left}`;
}

export async function progressView(job, signal) {
  const methodTitle = await methodTitles();
  const events = [];
  const stage = p({ class: "stage", role: "status" });
  const remaining = p({ class: "hint" });
  const bar = progress({ "aria-label": "Progress" });
  const trouble = div();
  const details = div({ class: "stack" });

  function showProgress(latest) {
    const name = stageTitle(latest.progress.stage, methodTitle);
    // Screen readers announce every rewrite, even of the same words.
    if (stage.textContent !== name) fill(stage, name);
    fill(remaining, timeLeft(latest));
    bar.value = latest.progress.fraction;
  }

  async function poll() {
    if (signal.aborted) return;
    try {
      const latest = await get(`jobs/${job.id}`);
      if (!isLive(latest)) return signal.aborted || show();
      showProgress(latest);
      if (await catchUp(job.id, events)) {
        fill(details, warningNotices(latest.warnings), lossesCard(events, methodTitle));
      }
      fill(trouble);
    } catch (error) {
      // Only an outage passes by itself. For anything else the page has its own error states.
      if (!(error.status === 0 || error.status >= 500)) return signal.aborted || show();
      fill(trouble, notice("warning", "Lost touch with the service. Still trying…"));
    }
    setTimeout(poll, POLL_MILLISECONDS);
  }

  showProgress(job);
  poll();
  return [
    section(
      { class: "card stack", "aria-label": "Progress" },
      div({ class: "row spread" }, stage, remaining),
      bar,
      p(
        { class: "hint" },
        "You can close this page. The job keeps running, and is listed under Jobs.",
      ),
    ),
    trouble,
    details,
  ];
}
