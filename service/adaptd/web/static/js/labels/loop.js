// The loop that mends a model: label what it needs, refine it, and measure it.

import { get, getIfPresent, post } from "../api.js";
import { learningCurve } from "../charts/learning-curve.js";
import { fill, html } from "../dom.js";
import { asName, count, nameOf } from "../format.js";
import { reportOf, targetOf } from "../job/results.js";
import { show } from "../navigation.js";
import { emptyState, notice } from "../parts/feedback.js";
import { card } from "../parts/layout.js";
import { comparisonCard } from "../report/changes.js";
import { classScoresCard, mistakesCard } from "../report/mistakes.js";
import { measuredFigures, splitReason } from "../report/verdict.js";
import { labelsCard } from "./list.js";
import { sendAnswers } from "./outbox.js";
import { labellingRound } from "./round.js";
import { stepsCard } from "./steps.js";

const { div } = html;

const TEACH_ROUND = 25;
const MEASURE_ROUND = 50;
const LARGEST_SAMPLE = 10_000;
const REFINED_SUFFIX = /, with [\d,]+ labels?$/;

async function unlabelledSamples(job, labels) {
  const sample = async (purpose, size) =>
    (await get(`jobs/${job.id}/sample?purpose=${purpose}&size=${size}`)).items;
  const size = Math.min(Object.keys(labels).length + MEASURE_ROUND, LARGEST_SAMPLE);
  const [teach, random] = await Promise.all([
    sample("teach", TEACH_ROUND),
    sample("measure", size),
  ]);
  return { teach, measure: random.filter((item) => item.given === null).slice(0, MEASURE_ROUND) };
}

const curveCard = ({ points, plateau, advice }) =>
  points.length > 1 &&
  card(
    "What your labels have gained",
    "Accuracy on the target after each refinement, with its likely range.",
    notice(plateau ? "good" : "info", advice),
    learningCurve(points),
  );

const measuredCards = (measured) => [
  card(
    `Measured on ${count(measured.count, "random item")} that you labelled`,
    "Nine times in ten, the accuracy on the whole target is in the likely range. " +
      "More labels narrow it.",
    div({ class: "accuracies" }, measuredFigures(measured)),
  ),
  classScoresCard(measured),
  mistakesCard(measured),
];

export async function loopView(job, model) {
  const target = await getIfPresent(`datasets/${targetOf(job)}`);
  const view = div({ class: "stack", tabindex: -1 });
  const findings = div({ class: "stack" });

  function startRound(items, classes) {
    const onFinished = async () => (await showAll()).focus({ preventScroll: true });
    const round = labellingRound({ target, items, classes, onFinished });
    fill(view, round.element);
    round.focus();
    round.element.scrollIntoView({ block: "nearest" });
  }

  async function refine(labelled) {
    await sendAnswers();
    const name = `${nameOf(job).replace(REFINED_SUFFIX, "")}, with ${count(labelled, "label")}`;
    const refined = await post(`jobs/${job.id}/refine`, { name: asName(name) });
    if (view.isConnected) show(`#/jobs/${refined.id}/check`);
  }

  /** Resolves to the classes that an item can be given. */
  async function showFindings() {
    const [{ labels, measured, classes }, report, curve] = await Promise.all([
      get(`jobs/${job.id}/labels`),
      reportOf(job),
      get(`jobs/${job.id}/curve`),
    ]);
    const labelled = Object.keys(labels).length;
    const taught = curve.points.at(-1)?.taught ?? 0;
    const state = {
      needsLabels: Boolean(report?.needs_labels),
      canRefine: Boolean(model),
      labelled,
      taught,
      unlearned: labelled - taught,
      measuredOn: measured?.count ?? 0,
      plateau: curve.plateau,
    };
    const samples = target && (await unlabelledSamples(job, labels));
    const onLabel = (items) => startRound(items, classes);
    fill(
      findings,
      state.needsLabels && notice("warning", splitReason(report).warning),
      target
        ? stepsCard({ job, state, samples, onLabel, onRefine: () => refine(labelled) })
        : emptyState("Nothing to label", "This job's target dataset has been deleted."),
      curveCard(curve),
      report && (await comparisonCard(report)),
      measured && measuredCards(measured),
    );
    return classes;
  }

  async function showAll() {
    const classes = await showFindings();
    const changes = { onCorrected: showFindings, onImported: showAll };
    return fill(
      view,
      findings,
      target && (await labelsCard({ dataset: target, classes, ...changes })),
    );
  }

  await sendAnswers();
  return showAll();
}
