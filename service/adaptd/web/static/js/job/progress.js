// A job that is queued or running.

import { get } from "../api.js";
import { fill, html } from "../dom.js";
import { duration } from "../format.js";
import { show } from "../navigation.js";
import { notice, warningNotices } from "../parts/feedback.js";
import { methodTitles } from "../parts/methods.js";
import { poll } from "../polling.js";
import { catchUp, lossesCard } from "./events.js";
import { isLive, stageTitle } from "./status.js";
import { countdown } from "./time-left.js";

const { div, p, progress, section } = html;

const POLL_MILLISECONDS = 800;

function restartNotice({ attempt, status }, events) {
  const interruptions = status === "queued" ? attempt : attempt - 1;
  const cause = events.findLast((event) => event.code === "retrying")?.message;
  return (
    interruptions > 0 &&
    notice(
      "warning",
      `This job was interrupted, and this is attempt ${interruptions + 1}. `,
      cause?.replace(/^.*because/, "The last crash came because"),
    )
  );
}

export async function progressView(job, signal) {
  const methodTitle = await methodTitles();
  const events = [];
  const stage = p({ class: "stage", role: "status" });
  const timing = p({ class: "hint" });
  const bar = progress({ "aria-label": "Progress" });
  const restart = div();
  const details = div({ class: "stack" });
  let { attempt } = job;
  let timeLeft = countdown();

  /** The bar follows time. The job's own fraction leaps ahead over whatever was cached. */
  function showTime({ status, started_at: start, progress: { eta_seconds: estimate } }) {
    bar.removeAttribute("value");
    if (status === "queued") return fill(timing, "It starts when a worker is free");
    const now = Date.now() / 1000;
    const spent = Math.max(0, now - new Date(start) / 1000);
    const { seconds, text } = timeLeft(estimate, now);
    fill(timing, `Running for ${duration(spent)}`, text && ` · ${text}`);
    if (seconds !== null) bar.value = spent / (spent + seconds);
  }

  async function update(latest) {
    if (!isLive(latest)) return signal.aborted || show();
    if (latest.attempt !== attempt) [attempt, timeLeft] = [latest.attempt, countdown()];
    const name = stageTitle(latest.progress.stage, methodTitle);
    // Screen readers announce every rewrite, even of the same words.
    if (stage.textContent !== name) fill(stage, name);
    showTime(latest);
    const hasNews = await catchUp(job.id, events);
    fill(restart, restartNotice(latest, events));
    if (hasNews) fill(details, warningNotices(latest.warnings), lossesCard(events, methodTitle));
  }

  await update(job);
  return [
    restart,
    section(
      { class: "card stack", "aria-label": "Progress" },
      div({ class: "row spread" }, stage, timing),
      bar,
      p(
        { class: "hint" },
        "You can close this page. The job keeps running, and is listed under Jobs.",
      ),
    ),
    poll(signal, POLL_MILLISECONDS, async () => update(await get(`jobs/${job.id}`))),
    details,
  ];
}
