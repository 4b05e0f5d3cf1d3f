import { html } from "../dom.js";
import { percent, words } from "../format.js";
import { badge, card, table } from "../parts/layout.js";

// Every score but a weight is a share of the target's items.
const scoreText = (name, value) => (name === "weight" ? value.toFixed(2) : percent(value));

export function candidatesCard({ candidates }, methodTitle) {
  if (candidates.length === 0) return null;
  const scoreNames = [...new Set(candidates.flatMap(({ scores }) => Object.keys(scores)))];
  const cells = ({ method, scores, chosen }) => [
    html.span({ class: "row" }, html.strong(methodTitle(method)), chosen && badge("Used", "good")),
    ...scoreNames.map((name) => (name in scores ? scoreText(name, scores[name]) : "–")),
  ];
  return card(
    "What was tried",
    "Each candidate is one way to train the model. Its estimate leaves out items of no class.",
    table(["Candidate", ...scoreNames.map(words)], candidates.map(cells)),
  );
}
