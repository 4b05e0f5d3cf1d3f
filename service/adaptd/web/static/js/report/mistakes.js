// Where the model disagrees with known labels.

import { barChart } from "../charts/bars.js";
import { confusionMatrix } from "../charts/confusion.js";
import { legend } from "../charts/legend.js";
import { html } from "../dom.js";
import { number, percent } from "../format.js";
import { NO_CLASS } from "../labels/classes.js";
import { card } from "../parts/layout.js";

const { div, h3, p } = html;

// Past this the grid is unreadable, and the list of mistakes says the same.
const LARGEST_MATRIX = 40;

/** With very many classes, the service lists the cells in place of a matrix. */
const cellsOf = ({ labels, confusion_matrix: matrix, confusions }) =>
  confusions ??
  matrix.flatMap((counts, row) =>
    counts.map((count, column) => ({ truth: labels[row], predicted: labels[column], count })),
  );

const commonestMistakes = (measured) =>
  cellsOf(measured)
    .filter(({ truth, predicted, count }) => count > 0 && truth !== predicted)
    .sort((a, b) => b.count - a.count)
    .map(({ truth, predicted, count }) => ({
      label: `${truth} taken for ${predicted}`,
      bars: [{ value: count, text: number(count), tone: "error" }],
    }));

const scoreBar = (value, total, tone, name) => ({
  value: value ?? 0,
  text: value === null ? "no items" : `${percent(value)} of ${number(total)}`,
  tone,
  name,
});

export function classScoresCard({ per_class: scores }) {
  const worst = ({ precision, recall }) => Math.min(precision ?? 1, recall ?? 1);
  const rows = Object.entries(scores)
    .filter(([label]) => label !== NO_CLASS)
    .sort(([, a], [, b]) => worst(a) - worst(b))
    .map(([label, score]) => ({
      label,
      bars: [
        scoreBar(score.precision, score.predicted, "source", "Precision"),
        scoreBar(score.recall, score.count, "target", "Recall"),
      ],
    }));
  return card(
    "Precision and recall of each class",
    "The weakest classes come first. A figure from a few items is rough.",
    legend([
      { text: "Precision: how often the model is right when it says so", tone: "source" },
      { text: "Recall: how much of the class it finds", tone: "target" },
    ]),
    barChart(rows, { full: 1 }),
  );
}

export function mistakesCard(measured) {
  const { labels, confusion_matrix: matrix, source_only_macro_f1: control } = measured;
  const mistakes = commonestMistakes(measured);
  return card(
    "Where the model is right and wrong",
    [
      `Giving every class equal weight (macro-F1), it scores ${percent(measured.macro_f1)}`,
      control !== null && `, against ${percent(control)} without adaptation`,
      ".",
    ],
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
