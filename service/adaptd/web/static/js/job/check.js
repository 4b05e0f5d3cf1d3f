// Measuring accuracy on a random sample that the user labels.

import { get, getIfPresent } from "../api.js";
import { fill, html } from "../dom.js";
import { count } from "../format.js";
import { actionButton } from "../parts/actions.js";
import { emptyState } from "../parts/feedback.js";
import { card } from "../parts/layout.js";
import { mistakesCard } from "../report/mistakes.js";
import { measuredFigures } from "../report/verdict.js";
import { labellingRound } from "./labelling.js";

const ROUND_SIZE = 50;

export async function checkView(job) {
  const [target, report] = await Promise.all([
    getIfPresent(`datasets/${job.request.target}`),
    get(`jobs/${job.id}/report`),
  ]);
  const classes = Object.keys(report.source_class_mix);
  const view = html.div({ class: "stack", tabindex: -1 });

  function startRound(items) {
    const onFinished = async () => (await showResult()).focus({ preventScroll: true });
    const round = labellingRound({ job, target, items, classes, onFinished });
    fill(view, round.element);
    round.focus();
  }

  async function nextItems(labels) {
    if (!target) return [];
    const size = Object.keys(labels).length + ROUND_SIZE;
    const { items } = await get(`jobs/${job.id}/sample?size=${size}`);
    return items.filter((item) => !Object.hasOwn(labels, item.id)).slice(0, ROUND_SIZE);
  }

  async function showResult() {
    const { labels, measured } = await get(`jobs/${job.id}/labels`);
    const items = await nextItems(labels);
    const start =
      items.length > 0 &&
      actionButton(
        `Label ${count(items.length, measured ? "more item" : "item")}`,
        () => startRound(items),
        { class: "primary" },
      );
    return fill(view, measured ? resultCards(measured, start) : invitation(start));
  }

  return showResult();
}

const invitation = (start) =>
  start
    ? emptyState(
        "Turn the estimate into a measurement",
        "Say which class a few random target items belong to, and see how often the model " +
          "agrees with you. Your answers do not change the model, and you can stop at any time.",
        start,
      )
    : emptyState("Nothing to label", "This job's target dataset has been deleted.");

const resultCards = (measured, start) => [
  card(
    `Measured on ${count(measured.count, "item")} that you labelled`,
    "Nine times in ten, the accuracy on the whole target is in the likely range. " +
      "More labels narrow it.",
    html.div({ class: "accuracies" }, measuredFigures(measured)),
    start,
  ),
  mistakesCard(measured),
];
