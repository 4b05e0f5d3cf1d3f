// How a model differs from its parent, and a batch from the data that its model knows.

import { getIfPresent } from "../api.js";
import { accuracyFigure } from "../charts/accuracy.js";
import { html } from "../dom.js";
import { count, nameOf, percent } from "../format.js";
import { card, facts } from "../parts/layout.js";

const { a, div, p } = html;

const DRIFT_HEADLINES = {
  none: "This batch looks like the data that the model knows",
  small: "This batch has drifted a little",
  moderate: "This batch has drifted noticeably",
  large: "This batch has drifted a lot",
};

const DRIFT_CAUSES = {
  none: "It is compared with the target that the model was adapted to.",
  class_mix: "It holds the same kinds of item as the model's target, in other shares.",
  content:
    "It holds kinds of item that the model's target did not. Label a few to see how it copes.",
};

export const driftCard = ({ drift }) =>
  drift &&
  card(
    DRIFT_HEADLINES[drift.level],
    DRIFT_CAUSES[drift.cause],
    facts([
      ["Change in the mix of classes", percent(drift.class_mix_change)],
      ["Items of a new kind", percent(drift.content_change)],
    ]),
  );

export async function comparisonCard({ comparison }) {
  if (!comparison) return null;
  const parent = await getIfPresent(`models/${comparison.parent}`);
  const { measured_on: measuredOn } = comparison;
  return card(
    comparison.switch ? "Switch to this model" : "No evidence yet that this model beats its parent",
    comparison.reason,
    div(
      { class: "accuracies" },
      accuracyFigure("This model", comparison.accuracy, "target"),
      accuracyFigure("Its parent", comparison.parent_accuracy, "neutral"),
    ),
    p(
      { class: "hint" },
      measuredOn > 0
        ? `Measured on ${count(measuredOn, "random label")}. `
        : "Both are estimates. ",
      `${percent(comparison.changed_share)} of items get another answer than from `,
      parent ? a({ href: `#/models/${parent.id}` }, nameOf(parent)) : "its deleted parent",
      ".",
    ),
  );
}
