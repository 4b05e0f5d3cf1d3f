// The report's view of each class: how common it is, and how well it is recognised.

import { barChart } from "../charts/bars.js";
import { legend } from "../charts/legend.js";
import { count, percent } from "../format.js";
import { card } from "../parts/layout.js";

const shareBar = (value, tone, name) => ({ value, tone, name, text: percent(value) });

export function classMixCard({ class_mix: target, source_class_mix: source }) {
  const share = (mix, label) => (Object.hasOwn(mix, label) ? mix[label] : 0);
  const rows = Object.keys({ ...source, ...target })
    .sort((a, b) => share(target, b) - share(target, a))
    .map((label) => ({
      label,
      bars: [
        shareBar(share(source, label), "source", "Source"),
        shareBar(share(target, label), "target", "Target"),
      ],
    }));
  return card(
    "What your target holds",
    "The share of each class. If this is far from what you expect, distrust the model.",
    legend([
      { text: "Source", tone: "source" },
      { text: "Target, estimated", tone: "target" },
    ]),
    barChart(rows),
  );
}

export function sourceAccuracyCard({ source_accuracy: classes }) {
  const entries = Object.entries(classes);
  if (entries.length === 0) return null;
  const rows = entries
    .filter(([, { accuracy }]) => accuracy !== null)
    .sort(([, a], [, b]) => a.accuracy - b.accuracy)
    .map(([label, { accuracy, count: items }]) => ({
      label,
      bars: [{ value: accuracy, tone: "source", text: `${percent(accuracy)} of ${items}` }],
    }));
  const untested = entries.length - rows.length;
  return card(
    "Hardest classes in the source",
    [
      "Accuracy on source items kept out of training. A weak class needs more or cleaner examples.",
      untested > 0 && ` ${count(untested, "class", "classes")} had too few items to test.`,
    ],
    barChart(rows, { full: 1 }),
  );
}
