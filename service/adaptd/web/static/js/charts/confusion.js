import { html } from "../dom.js";
import { cssPercent, number } from "../format.js";

const { caption, div, span, table, tbody, td, th, thead, tr } = html;

/** Rows are true classes and columns predicted ones. A cell's shade is its share of the row. */
export function confusionMatrix(labels, matrix) {
  function row(counts, truth) {
    const total = counts.reduce((a, b) => a + b);
    const cell = (amount, guess) => {
      if (amount === 0) return td();
      const shade = cssPercent(0.1 + (0.45 * amount) / total);
      return td(
        {
          class: truth === guess ? "good" : "error",
          title: `${labels[truth]}, predicted as ${labels[guess]}`,
          style: { background: `color-mix(in srgb, var(--tone) ${shade}, transparent)` },
        },
        number(amount),
      );
    };
    return tr(th({ scope: "row", title: labels[truth] }, labels[truth]), counts.map(cell));
  }
  const hasLongLabels = labels.some((label) => label.length > 3);
  return div(
    { class: "confusion", tabindex: 0, role: "group", "aria-label": "Confusion matrix" },
    table(
      caption({ class: "hint" }, "Rows are the true class, columns the prediction."),
      thead(
        { class: hasLongLabels && "turned" },
        tr(
          td(),
          labels.map((label) => th({ scope: "col", title: label }, span(label))),
        ),
      ),
      tbody(matrix.map(row)),
    ),
  );
}
