// The top of the report: what was decided, why, and how accurate the model is.

import { accuracyFigure } from "../charts/accuracy.js";
import { html } from "../dom.js";
import { count } from "../format.js";
import { badge } from "../parts/layout.js";

const { a, div, h2, p, section } = html;

const VERDICTS = {
  adapted: { tone: "good", tag: "Adapted", headline: "The model was adapted to your target" },
  source_only: {
    tone: "info",
    tag: "Not adapted",
    headline: "The model learned from your source alone",
  },
};

function basis(measured, jobId) {
  if (measured) {
    return `Measured on ${count(measured.count, "labelled target item")}, after the model was final.`;
  }
  return [
    "This is an estimate, made without any target labels. ",
    a({ href: `#/jobs/${jobId}/check` }, "Label a few items to measure it."),
  ];
}

export const measuredFigures = (measured) => [
  accuracyFigure("Measured accuracy", measured.accuracy_interval, "target"),
  accuracyFigure("Without adaptation", measured.source_only_accuracy_interval, "source"),
];

export function verdictCard(report, measured, jobId) {
  const { tone, tag, headline } = VERDICTS[report.verdict];
  const estimate = report.estimated_accuracy;
  return section(
    { class: `card verdict ${measured ? "measured" : ""}`, "aria-label": "Verdict" },
    div({ class: "reason" }, badge(tag, tone), h2(headline), p(report.reason)),
    div(
      { class: "stack" },
      div(
        { class: "accuracies" },
        measured
          ? [
              measuredFigures(measured),
              accuracyFigure("Estimated without labels", estimate, "neutral"),
            ]
          : accuracyFigure("Estimated accuracy on your target", estimate, "target"),
      ),
      p({ class: "hint" }, basis(measured, jobId)),
    ),
  );
}
