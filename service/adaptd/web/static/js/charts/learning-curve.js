import { html, svg } from "../dom.js";
import { count, cssPercent, likelyRange, percent } from "../format.js";

const { a, div, li, ol, span, strong } = html;

/** A column for each job of `{ job_id, taught, accuracy, measured_on }`, from 0% to 100%. */
export function learningCurve(points) {
  const corner = ({ accuracy }, place) => `${place + 0.5},${1 - accuracy.value}`;
  const column = ({
    job_id: jobId,
    taught,
    accuracy: { value, low, high },
    measured_on: measuredOn,
  }) =>
    li(
      div(
        { title: likelyRange({ low, high }) },
        span({ class: "range", style: { bottom: cssPercent(low), top: cssPercent(1 - high) } }),
        strong({ style: { bottom: cssPercent(value) } }, percent(value)),
      ),
      a({ href: `#/jobs/${jobId}` }, count(taught, "label")),
      span({ class: "hint" }, measuredOn > 0 ? "measured" : "estimated"),
    );
  return div(
    { class: "learning-curve target", role: "group", "aria-label": "Learning curve" },
    svg.svg(
      { viewBox: `0 0 ${points.length} 1`, preserveAspectRatio: "none", "aria-hidden": "true" },
      svg.path({ d: `M${points.map(corner).join("L")}` }),
    ),
    ol(points.map(column)),
  );
}
