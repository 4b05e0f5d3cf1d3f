// Where the model disagrees with known labels.

import { barChart } from "../charts/bars.js";
import { confusionMatrix } from "../charts/confusion.js";
import { html } from "../dom.js";
import { number, percent } from "../format.js";
import { card } from "../parts/layout.js";

const { div, h3, p } = html;

// Past this the grid is unreadable, and the list of mistakes says the same.
const LARGEST_MATRIX = 40;

const commonestMistakes = (labels, matrix) =>
  matrix
    .flatMap((counts, truth) =>
      counts.flatMap((value, guess) =>
        value > 0 && truth !== guess
          ? { value, label: `${labels[truth]} taken for ${labels[guess]}` }
          : [],
      ),
    )
    .sort((a, b) => b.value - a.value)
    .map(({ label, value }) => ({ label, bars: [{ value, text: number(value), tone: "error" }] }));

export function mistakesCard(measured) {
  const { labels, confusion_matrix: matrix } = measured;
  const mistakes = commonestMistakes(labels, matrix);
  return card(
    "Where the model is right and wrong",
    `Giving every class equal weight (macro-F1), it scores ${percent(measured.macro_f1)}, ` +
      `against ${percent(measured.source_only_macro_f1)} without adaptation.`,
    div(
      { class: "mistakes" },
      labels.length <= LARGEST_MATRIX && confusionMatrix(labels, matrix),
      div(
        { class: "stack" },
        h3("Commonest mistakes"),
        mistakes.length > 0 ? barChart(mistakes) : p({ class: "hint" }, "None on these items."),
      ),
    ),
  );
}
