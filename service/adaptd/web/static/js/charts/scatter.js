import { svg } from "../dom.js";
import { linearScale } from "./scale.js";

const WIDTH = 480;
const HEIGHT = 270;
const MARGIN = 16;

/** Source points are rings and target points are discs, so colour is not the only cue. */
export function scatterPlot({ source, target }, description, colourOf) {
  const points = [...source, ...target];
  const along = (axis) => points.map((point) => point[axis]);
  const x = linearScale(along("x"), MARGIN, WIDTH - MARGIN);
  const y = linearScale(along("y"), HEIGHT - MARGIN, MARGIN);
  const r = points.length > 300 ? 2.4 : 3.6;
  const dot = (point) =>
    svg.circle(
      { cx: x(point.x), cy: y(point.y), r, style: { color: colourOf(point.label) } },
      svg.title(point.label),
    );
  return svg.svg(
    { class: "scatter", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": description },
    svg.g({ class: "source" }, source.map(dot)),
    svg.g({ class: "target" }, target.map(dot)),
  );
}
