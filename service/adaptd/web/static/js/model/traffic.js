// What a model has answered lately, and whether that has drifted from its target.

import { get } from "../api.js";
import { barChart } from "../charts/bars.js";
import { fill, html } from "../dom.js";
import { count, likelyRange, moment, number, percent, words } from "../format.js";
import { reportFailure } from "../parts/actions.js";
import { notice } from "../parts/feedback.js";
import { choice } from "../parts/field.js";
import { badge, card, facts, table } from "../parts/layout.js";
import { poll } from "../polling.js";

const { div, h3, p } = html;

const POLL_MILLISECONDS = 5000;
const SHOWN_PERIODS = 14;
const PERIODS = ["hour", "day", "week"];

const ADVICE = {
  class_mix: "The same kinds of item now come in other shares.",
  content: "There are kinds of item that the model was not adapted to.",
};

const hasDrifted = (drift) => ["moderate", "large"].includes(drift?.level);

const driftBadge = (drift) =>
  drift ? badge(words(drift.level), hasDrifted(drift) ? "warning" : "") : "Too few items";

const estimate = (interval) => `${percent(interval.value)}, ${likelyRange(interval)}`;

// Days and weeks are cut in UTC, so a local date could name the wrong one.
const startOf = ({ start }, period) =>
  period === "hour"
    ? moment(start)
    : new Date(start).toLocaleDateString(undefined, { dateStyle: "medium", timeZone: "UTC" });

function summary(traffic) {
  const { drift, estimated_accuracy: accuracy } = traffic;
  const bar = ([label, value]) => ({
    label,
    bars: [{ value, tone: "target", text: percent(value) }],
  });
  const shares = Object.entries(traffic.class_mix).sort(([, a], [, b]) => b - a);
  return [
    hasDrifted(drift) &&
      notice("warning", ADVICE[drift.cause], " Label a recent batch, then refresh the model."),
    p(`${count(traffic.count, "item")} since ${moment(traffic.start)}.`),
    accuracy
      ? facts([
          ["Estimated accuracy", estimate(accuracy)],
          ["Items of no class", estimate(traffic.unknown_share)],
          ["Drift", driftBadge(drift)],
        ])
      : p({ class: "hint" }, "An earlier adaptd made this model. Refresh it to get estimates too."),
    barChart(shares.map(bar)),
  ];
}

function periodTable({ periods, period, estimated_accuracy: hasEstimates }) {
  const headings = [words(period), "Items", "Commonest class", "Accuracy", "No class", "Drift"];
  const cells = (row) => {
    const [[label, share] = []] = Object.entries(row.class_mix).sort(([, a], [, b]) => b - a);
    const counts = [
      startOf(row, period),
      number(row.count),
      share ? `${label}, ${percent(share)}` : "–",
    ];
    if (!hasEstimates) return counts;
    const shares = [row.estimated_accuracy, row.unknown_share].map(({ value }) => percent(value));
    return [...counts, ...shares, driftBadge(row.drift)];
  };
  return table(hasEstimates ? headings : headings.slice(0, 3), periods.map(cells));
}

export async function trafficCard(model, signal) {
  const period = choice(
    PERIODS.map((name) => [name, `By ${name}`]),
    { "aria-label": "Period", onchange: () => update().catch(reportFailure) },
    "day",
  );
  const [recent, earlier] = [div({ class: "stack" }), div()];
  const overTime = div(
    { class: "stack" },
    div({ class: "row spread" }, h3("Over time"), period),
    earlier,
  );
  let shown = null;

  async function update() {
    const query = `period=${period.value}&limit=${SHOWN_PERIODS}`;
    const traffic = await get(`models/${model.id}/traffic?${query}`);
    // Drawing it again would fold a list that the user has opened.
    if (traffic.period !== period.value || shown === JSON.stringify(traffic)) return;
    shown = JSON.stringify(traffic);
    overTime.hidden = traffic.count === 0;
    fill(recent, overTime.hidden ? p("Nothing has called this model yet.") : summary(traffic));
    fill(earlier, periodTable(traffic));
  }

  await update();
  return card(
    "Live traffic",
    "What the model has answered lately. Only counts are kept, never the items.",
    poll(signal, POLL_MILLISECONDS, update),
    recent,
    overTime,
  );
}
