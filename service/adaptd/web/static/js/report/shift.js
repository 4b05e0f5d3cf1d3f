// Source and target side by side in two dimensions, before and after adaptation.

import { legend } from "../charts/legend.js";
import { scatterPlot } from "../charts/scatter.js";
import { fill, html } from "../dom.js";
import { choice } from "../parts/field.js";
import { card } from "../parts/layout.js";

const { div, figcaption, figure } = html;

const HEADLINES = {
  none: "Source and target look alike",
  small: "Source and target differ a little",
  moderate: "Source and target differ noticeably",
  large: "Source and target differ a lot",
};

// Hues a golden angle apart stay distinct however many classes there are.
const GOLDEN_ANGLE = 137.5;

export function shiftCard({ projection, shift, source_class_mix: classes, verdict }) {
  const labels = Object.keys(classes);
  const classColour = (label) => `oklch(0.66 0.16 ${250 + GOLDEN_ANGLE * labels.indexOf(label)})`;
  const pictures = [
    ["Before adaptation", projection.before],
    [verdict === "adapted" ? "After adaptation" : "In the final model", projection.after],
  ];
  const plots = div({ class: "columns" });
  const draw = (colourOf) =>
    fill(
      plots,
      pictures.map(([title, picture]) =>
        figure(
          { class: "plot" },
          figcaption(title),
          scatterPlot(picture, `${title}: a map of source and target items`, colourOf),
        ),
      ),
    );
  const colourings = { dataset: () => "", class: classColour };
  const colouring = choice(
    Object.keys(colourings).map((name) => [name, `Colour by ${name}`]),
    { "aria-label": "Colouring", onchange: () => draw(colourings[colouring.value]) },
  );
  return card(
    HEADLINES[shift.level],
    "Each dot is an item, and items that look alike to the model lie close together.",
    draw(colourings.dataset),
    div(
      { class: "row spread" },
      legend([
        ["source ring", "Source"],
        ["target", "Target"],
      ]),
      colouring,
    ),
  );
}
