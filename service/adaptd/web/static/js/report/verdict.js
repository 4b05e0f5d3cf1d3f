// The top of the report: whether to trust the model, why, and how accurate it is.

import { accuracyFigure } from "../charts/accuracy.js";
import { html } from "../dom.js";
import { count } from "../format.js";
import { badge } from "../parts/layout.js";
import { inPageWords } from "../wording.js";

const { a, div, h2, p, section } = html;

const NOTABLE_LOSS = 0.02;
const USABLE_ACCURACY = 0.6;
const FEWEST_TRUSTED_ITEMS = 20;

// Each is a tone, a badge and a headline.
const VERDICTS = {
  harmed: ["error", "Adapting did harm", "The model does worse than it would without adaptation"],
  suspect: ["warning", "May have done harm", "The model looks worse than one without adaptation"],
  unconfirmed: ["info", "No harm measured", "Your labels do not show the harm that was estimated"],
  weak: ["warning", "Often wrong", "The model is wrong on much of your target"],
  predicted: ["info", "Labelled", "The model has labelled this dataset"],
  taught: ["good", "Refined", "The model has learned from your labels"],
  adapted: ["good", "Adapted", "The model was adapted to your target"],
  source_only: ["info", "Not adapted", "The model learned from your source alone"],
};

/** With `needs_labels`, the reason's first line is a warning. */
export function splitReason({ needs_labels: needsLabels, reason }) {
  const lines = inPageWords(reason).split("\n");
  return { warning: needsLabels && lines.shift(), rest: lines.join(" ") };
}

function estimatedLoss({ candidates }) {
  const estimate = (isIt) => candidates.find(isIt)?.scores.estimated_accuracy;
  const control = estimate(({ method }) => ["control", "source_only"].includes(method));
  return control - estimate(({ chosen }) => chosen);
}

/** Bad news comes first, and a measurement on enough items outranks an estimate. */
function verdictName(report, anyMeasured, job) {
  const measured = anyMeasured?.count >= FEWEST_TRUSTED_ITEMS ? anyMeasured : null;
  const isCompared = measured?.source_only_accuracy != null;
  if (isCompared && measured.source_only_accuracy - measured.accuracy > NOTABLE_LOSS)
    return "harmed";
  const isAdapted = job.kind === "adapt" && report.verdict === "adapted" && report.taught === 0;
  const saysHarm = /\bdid harm\b/.test(report.reason);
  const looksWorse = saysHarm || (isAdapted && estimatedLoss(report) > NOTABLE_LOSS);
  if (looksWorse && !isCompared) return "suspect";
  if ((measured?.accuracy ?? report.estimated_accuracy.value) < USABLE_ACCURACY) return "weak";
  if (saysHarm) return "unconfirmed";
  if (job.kind === "predict") return "predicted";
  return report.taught > 0 ? "taught" : report.verdict;
}

export const measuredFigures = (measured) => [
  accuracyFigure("Measured accuracy", measured.accuracy_interval, "target"),
  // It differs only where items of no class are flagged, or others are flagged wrongly.
  measured.accuracy_with_unknown &&
    measured.accuracy_with_unknown.value !== measured.accuracy &&
    accuracyFigure("With “unknown” as an answer", measured.accuracy_with_unknown, "target"),
  measured.source_only_accuracy_interval &&
    accuracyFigure("Without adaptation", measured.source_only_accuracy_interval, "source"),
];

function figures({ estimated_accuracy: estimate, measured_on: measuredOn }, measured) {
  if (!measured) return accuracyFigure("Estimated accuracy on your target", estimate, "target");
  const title = measuredOn > 0 ? "Estimate, corrected by your labels" : "Estimated beforehand";
  return [measuredFigures(measured), accuracyFigure(title, estimate, "neutral")];
}

const basis = (report, measured, loop) =>
  measured
    ? `Measured on ${count(measured.count, "labelled item")}. None scores a model that learned from it.`
    : [
        "This is an estimate. ",
        !report.needs_labels && a({ href: loop }, "Label a few items to measure it."),
      ];

export function verdictCard(report, measured, job) {
  const { warning, rest } = splitReason(report);
  const name = verdictName(report, measured, job);
  const [tone, tag, headline] = VERDICTS[name];
  const loop = `#/jobs/${job.id}/check`;
  return section(
    { class: `card verdict ${measured ? "measured" : ""}`, "aria-label": "Verdict" },
    div(
      { class: "reason" },
      div(
        { class: "row" },
        warning && badge("Needs labels", "warning"),
        (!warning || ["harmed", "suspect"].includes(name)) && badge(tag, tone),
      ),
      h2(warning || headline),
      rest && p(rest),
      warning && a({ class: "button primary", href: loop }, "Label a few items"),
    ),
    div(
      { class: "stack" },
      div({ class: "accuracies" }, figures(report, measured)),
      p({ class: "hint" }, basis(report, measured, loop)),
    ),
  );
}
