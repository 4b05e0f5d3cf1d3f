// The three steps that mend a model, with the one that is due marked.

import { html } from "../dom.js";
import { count } from "../format.js";
import { actionButton } from "../parts/actions.js";
import { card } from "../parts/layout.js";
import { sampleButton } from "./sheets.js";

const { div, h3, li, ol, p } = html;

function dueStep({ needsLabels, taught, unlearned, measuredOn, plateau }) {
  if (unlearned > (needsLabels ? 0 : measuredOn)) return "refine";
  if (taught > 0 && measuredOn === 0) return "measure";
  return needsLabels || (taught > 0 && !plateau) ? "teach" : "measure";
}

function refineText({ canRefine, unlearned, taught }) {
  if (!canRefine) return "This job's model has been deleted, so there is none to refine.";
  if (unlearned > 0)
    return `A new job learns from your labels, ${count(unlearned, "of them new", "of them new")}. This model stays as it is.`;
  if (taught > 0)
    return `This model has learned from ${count(taught, "label")}. Refine again once you add or correct some.`;
  return "Once there are labels, a new job learns from them. This model stays as it is.";
}

/** `samples` has the items still to label for the purposes `teach` and `measure`. */
export function stepsCard({ job, state, samples, onLabel, onRefine }) {
  const due = dueStep(state);
  const look = (name) => ({ class: name === due && "primary" });
  const step = (name, title, explanation, ...actions) =>
    li(
      { "aria-current": name === due && "step" },
      h3(title),
      p({ class: "hint" }, explanation),
      div({ class: "row" }, actions),
    );

  function labelButtons(purpose, noun, labelledBefore) {
    const items = samples[purpose];
    if (items.length === 0) return p({ class: "hint" }, "Every item has a label.");
    return [
      actionButton(`Label ${count(items.length, noun)}`, () => onLabel(items), look(purpose)),
      sampleButton("As CSV", job, purpose, labelledBefore + items.length),
    ];
  }

  return card(
    "Teach, refine, measure",
    "A few dozen labels can mend a model that no amount of unlabelled data could.",
    ol(
      { class: "steps" },
      step(
        "teach",
        "Teach",
        "Label the items that the model has most to learn from.",
        labelButtons("teach", "chosen item", 0),
      ),
      step(
        "refine",
        "Refine",
        refineText(state),
        actionButton("Refine the model", onRefine, {
          ...look("refine"),
          disabled: !state.canRefine || state.labelled === 0,
        }),
      ),
      step(
        "measure",
        "Measure",
        "Label random items, to see how often the model agrees with you. No item scores a model that learned from it.",
        labelButtons("measure", "random item", state.measuredOn),
      ),
    ),
  );
}
