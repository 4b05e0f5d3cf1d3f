// What is in a dataset: its size, warnings, classes and a few items.

import { get } from "../api.js";
import { barChart } from "../charts/bars.js";
import { html } from "../dom.js";
import { count, number } from "../format.js";
import { warningNotices, whenReady } from "./feedback.js";
import { gallery, itemFigure } from "./item.js";

export function describeDataset({ size, modality, classes, labeled }) {
  const labels = labeled ? count(Object.keys(classes).length, "class", "classes") : "no labels";
  return `${count(size, modality)}, ${labels}`;
}

/** Evenly spaced, because the first items of an upload are often all of one class. */
async function samples(dataset, wanted) {
  const length = Math.min(wanted, dataset.size);
  const items = await Promise.all(
    Array.from({ length }, (_, place) =>
      get(`datasets/${dataset.id}/items/${Math.floor(((place + 0.5) * dataset.size) / length)}`),
    ),
  );
  return gallery(
    dataset,
    items.map((item) => itemFigure(dataset, item, item.label && html.strong(item.label))),
  );
}

export function classCounts({ classes }, { tone, firstRows }) {
  const rows = Object.entries(classes)
    .sort(([, a], [, b]) => b - a)
    .map(([label, value]) => ({ label, bars: [{ value, text: number(value), tone }] }));
  return barChart(rows, { firstRows });
}

export function columnsRead({ columns }) {
  const chosen = Object.entries(columns ?? {}).filter(([, name]) => name);
  const reading = chosen.map(([role, name]) => `${role} from “${name}”`).join(", ");
  return chosen.length > 0 && html.p({ class: "hint" }, `Columns read: ${reading}.`);
}

const ABOUT_NO_LABELS = ["no_label_column", "missing_label", "single_folder"];

export const datasetPreview = (dataset, role) => [
  warningNotices(
    dataset.warnings.filter(({ code }) => role === "source" || !ABOUT_NO_LABELS.includes(code)),
  ),
  whenReady(samples(dataset, dataset.modality === "image" ? 10 : 2)),
  dataset.labeled && classCounts(dataset, { tone: role, firstRows: 5 }),
];
