import { html } from "../dom.js";
import { cssPercent, likelyRange, percent } from "../format.js";

const { div, p, span, strong } = html;

/** An accuracy as a large figure, over its 90% interval on a line from 0% to 100%. */
export const accuracyFigure = (title, { value, low, high }, tone) =>
  div(
    { class: `accuracy ${tone}`, role: "group", "aria-label": title },
    p({ class: "hint" }, title),
    p(strong(percent(value)), span({ class: "hint" }, ` ${likelyRange({ low, high })}`)),
    div(
      { class: "interval" },
      span({ class: "range", style: { left: cssPercent(low), right: cssPercent(1 - high) } }),
      span({ class: "point", style: { left: cssPercent(value) } }),
    ),
  );
