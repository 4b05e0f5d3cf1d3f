// The target items that deserve a second look.

import { histogram } from "../charts/histogram.js";
import { html } from "../dom.js";
import { count, percent } from "../format.js";
import { gallery, itemFigure } from "../parts/item.js";
import { card } from "../parts/layout.js";

const ITEMS_SHOWN = { image: 16, text: 6 };

const predictedItems = (target, items) =>
  gallery(
    target,
    items
      .slice(0, ITEMS_SHOWN[target?.modality ?? "text"])
      .map((item) =>
        itemFigure(target, item, [html.strong(item.label), html.span(percent(item.confidence))]),
      ),
  );

export const confidenceCard = (report) =>
  card(
    "How sure the model is",
    "Target items by the confidence of their prediction. Review those on the left by hand.",
    histogram(report.confidence_histogram, "confidence"),
  );

export const leastSureCard = (report, target) =>
  card(
    "Least sure items",
    "The target items the model found hardest, each with its best guess.",
    predictedItems(target, report.least_sure),
  );

export const unfamiliarCard = ({ unfamiliar }, target) =>
  unfamiliar.count > 0 &&
  card(
    `${count(unfamiliar.count, "item")} unlike any source class`,
    "Such an item still gets a label, but may belong to a class that your source lacks.",
    predictedItems(target, unfamiliar.items),
  );
