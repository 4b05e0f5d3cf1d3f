import { html } from "../dom.js";
import { count, cssPercent, number, percent } from "../format.js";

const { div, li, ol, span } = html;

/** Counts of items in equal bins from 0% to 100%. */
export function histogram(counts, axisTitle) {
  const tallest = Math.max(...counts);
  const edge = (bin) => percent(bin / counts.length);
  const column = (amount, bin) =>
    li(
      { "aria-label": `${edge(bin)} to ${edge(bin + 1)}: ${count(amount, "item")}` },
      amount > 0 && span(number(amount)),
      div({ style: { height: cssPercent((0.88 * amount) / tallest) } }),
    );
  return div(
    { class: "histogram target" },
    ol(counts.map(column)),
    div({ class: "axis" }, span("0%"), span(axisTitle), span("100%")),
  );
}
