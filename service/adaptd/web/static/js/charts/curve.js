import { html, svg } from "../dom.js";
import { number, shortNumber } from "../format.js";
import { extent, linearScale } from "./scale.js";

const { div, figcaption, figure, span, strong } = html;

/** One quantity over training steps, from points of `{ step, value }`. */
export function curve(title, points) {
  const steps = points.map((point) => point.step);
  const values = points.map((point) => point.value);
  const x = linearScale(steps, 0, 100);
  const y = linearScale(values, 96, 4);
  const [low, high] = extent(values).map(shortNumber);
  const [first, last] = [values[0], values.at(-1)].map(shortNumber);
  const corners = points.map(({ step, value }) => `${x(step)},${y(value)}`);
  return figure(
    { class: "curve" },
    figcaption({ class: "row spread" }, title, strong(last)),
    div({ class: "axis upright" }, span(high), span(low)),
    svg.svg(
      {
        viewBox: "0 0 100 100",
        preserveAspectRatio: "none",
        role: "img",
        "aria-label": `${title} went from ${first} to ${last}`,
      },
      // Repeating the first corner makes a lone point visible.
      svg.path({ d: `M${corners[0]}L${corners.join("L")}` }),
    ),
    div({ class: "axis" }, span(`step ${number(steps[0])}`), span(number(steps.at(-1)))),
  );
}
