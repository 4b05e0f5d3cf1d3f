// The target items that deserve a second look.

import { histogram } from "../charts/histogram.js";
import { html } from "../dom.js";
import { count, likelyRange, percent } from "../format.js";
import { gallery, itemFigure, unknownBadge } from "../parts/item.js";
import { card } from "../parts/layout.js";

const ITEMS_SHOWN = { image: 16, text: 6 };

const caption = ({ label, confidence, unknown }) => [
  unknown && unknownBadge(),
  html.strong(label),
  html.span(percent(confidence)),
];

const predictedItems = (target, items, share = 1) =>
  gallery(
    target,
    items
      .slice(0, share * ITEMS_SHOWN[target?.modality ?? "text"])
      .map((item) => itemFigure(target, item, caption(item))),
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

const unknownGroup = (target) => (group, place) => [
  html.h3(`Group ${place + 1}: ${count(group.count, "item")} that resemble each other`),
  predictedItems(target, group.items, 0.5),
];

export function unknownCard({ unfamiliar, unknown_share: share, unknown_groups: groups }, target) {
  // A report of format 1 has no share.
  if (unfamiliar.count === 0 && !(share?.value > 0)) return null;
  return card(
    share
      ? `About ${percent(share.value)} of items belong to no class`
      : `${count(unfamiliar.count, "item")} unlike any source class`,
    [
      share &&
        `The share is ${likelyRange(share)}, and the model flags ${count(unfamiliar.count, "item")} as unknown. `,
      "Such an item still gets the nearest label, but may be of a class that your source lacks. ",
      "You can add that class while labelling.",
    ],
    groups.length > 0 ? groups.map(unknownGroup(target)) : predictedItems(target, unfamiliar.items),
  );
}
