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

const MOST_CLASSES_IN_LEGEND = 12;

function colourings(labels) {
  const classColour = (label) => `oklch(0.66 0.16 ${250 + GOLDEN_ANGLE * labels.indexOf(label)})`;
  const named = labels.length <= MOST_CLASSES_IN_LEGEND ? labels : [];
  return {
    dataset: {
      colourOf: () => "",
      key: [
        { text: "Source", tone: "source ring" },
        { text: "Target", tone: "target" },
      ],
    },
    class: {
      colourOf: classColour,
      key: [
        { text: "Source", tone: "ring" },
        { text: "Target, as predicted" },
        ...named.map((text) => ({ text, colour: classColour(text) })),
      ],
    },
  };
}

export function shiftCard({ projection, shift, class_mix: classes, verdict }) {
  if (!(projection?.after.target.length > 0)) return null;
  const pictures = [
    ["Before adaptation", projection.before],
    [verdict === "adapted" ? "After adaptation" : "In the final model", projection.after],
  ];
  const ways = colourings(Object.keys(classes));
  const plots = div({ class: "columns" });
  const legendSlot = div();
  const way = choice(
    Object.keys(ways).map((name) => [name, `Colour by ${name}`]),
    { "aria-label": "Colouring", onchange: draw },
  );

  function draw() {
    const { colourOf, key } = ways[way.value];
    const plot = ([title, picture]) =>
      figure(
        { class: "plot" },
        figcaption(title),
        scatterPlot(picture, `${title}: a map of source and target items`, colourOf),
      );
    fill(plots, pictures.map(plot));
    fill(legendSlot, legend(key));
  }

  draw();
  return card(
    HEADLINES[shift.level],
    "Each dot is an item, and items that look alike to the model lie close together.",
    plots,
    div({ class: "row spread" }, legendSlot, way),
  );
}
