// Routing by confidence: which threshold gives the precision that the user needs.

import { fill, html } from "../dom.js";
import { likelyRange, percent } from "../format.js";
import { choice, field } from "../parts/field.js";
import { card, table } from "../parts/layout.js";

const { details, div, p, strong, summary } = html;

const GOALS = ["0.8", "0.9", "0.95", "0.98", "0.99"];
const USUAL_GOAL = "0.95";

// People copy it into their code, so it is not shown as a rounded percentage.
const thresholdText = ({ threshold }) => String(Number(threshold.toFixed(6)));

function answer(rows, goal) {
  const widest = (end) =>
    rows
      .filter((row) => row.share > 0 && row.precision[end] >= goal)
      .sort((a, b) => b.share - a.share)[0];
  const [likely, safe] = [widest("value"), widest("low")];
  if (!likely)
    return p(`No threshold reaches ${percent(goal)}. Teaching the model may change that.`);
  return [
    p(
      "Accept a confidence of ",
      strong(`${thresholdText(likely)} or more`),
      ": ",
      strong(`${percent(likely.share)} of items pass`),
      `, and ${percent(likely.precision.value)} of those are right (${likelyRange(likely.precision)}).`,
    ),
    safe !== likely &&
      p(
        { class: "hint" },
        safe
          ? `For the whole range to reach ${percent(goal)}, take ${thresholdText(safe)}, which ${percent(safe.share)} pass.`
          : `No threshold's whole range reaches ${percent(goal)}. Random labels narrow the ranges.`,
      ),
  ];
}

export function automationCard({ automation: rows }) {
  if (rows.length === 0) return null;
  const result = div({ role: "status" });
  const update = () => fill(result, answer(rows, Number(goal.value)));
  const goal = choice(
    GOALS.map((value) => [value, percent(Number(value))]),
    { onchange: update },
    USUAL_GOAL,
  );
  const cells = (row) => [
    thresholdText(row),
    percent(row.share),
    row.share > 0 ? `${percent(row.precision.value)}, ${likelyRange(row.precision)}` : "–",
  ];
  update();
  return card(
    "How much can run unattended",
    "Accept the answers at or above a confidence, and send the rest to a person.",
    div({ class: "automation" }, field("Precision needed", goal), result),
    details(
      summary("Every threshold"),
      table(["Threshold", "Items that pass", "Precision"], rows.map(cells)),
    ),
  );
}
