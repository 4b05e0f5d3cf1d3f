import { get } from "../api.js";
import { html } from "../dom.js";
import { remember } from "../draft.js";
import { moment, nameOf } from "../format.js";
import { labelsCard } from "../labels/list.js";
import { show } from "../navigation.js";
import { deleteButton } from "../parts/actions.js";
import { classCounts, columnsRead, describeDataset } from "../parts/dataset-summary.js";
import { emptyState, warningNotices } from "../parts/feedback.js";
import { gallery, itemFigure } from "../parts/item.js";
import { card, pageHeader } from "../parts/layout.js";
import { listing, moreButton } from "../parts/listing.js";

const { a, button, strong } = html;

const ITEMS_PER_PAGE = 24;

const deleteDataset = (dataset) =>
  deleteButton({
    path: `datasets/${dataset.id}`,
    name: nameOf(dataset),
    consequence:
      "Models trained on it keep working, but its items can no longer be shown, nor your labels exported.",
    onDeleted: () => show("#/datasets"),
  });

export const datasetsPage = async ({ signal }) => [
  pageHeader("Datasets", "Everything uploaded so far. A dataset can serve any number of jobs."),
  await listing({
    path: "datasets",
    signal,
    headings: ["Name", "Contents", "Uploaded", ""],
    cells: (dataset) => [
      a({ href: `#/datasets/${dataset.id}` }, nameOf(dataset)),
      describeDataset(dataset),
      moment(dataset.created_at),
      deleteDataset(dataset),
    ],
    empty: emptyState(
      "No datasets yet",
      "What you upload for a job is kept here.",
      a({ class: "button primary", href: "#/" }, "Upload data"),
    ),
  }),
];

function useButton(dataset, role) {
  const onclick = () => {
    remember(role, dataset.id);
    show("#/");
  };
  return button({ onclick }, `Use as ${role}`);
}

export async function datasetPage({ id }) {
  const itemsPath = `datasets/${id}/items?limit=${ITEMS_PER_PAGE}`;
  const [dataset, firstPage] = await Promise.all([get(`datasets/${id}`), get(itemsPath)]);
  const figures = (items) =>
    items.map((item) => itemFigure(dataset, item, item.label && strong(item.label)));
  const items = gallery(dataset, figures(firstPage.items));
  return [
    pageHeader(
      nameOf(dataset),
      `${describeDataset(dataset)} · uploaded ${moment(dataset.created_at)}`,
      deleteDataset(dataset),
      dataset.labeled && useButton(dataset, "source"),
      useButton(dataset, "target"),
    ),
    warningNotices(dataset.warnings),
    dataset.labeled && card("Classes", null, classCounts(dataset, { tone: "source" })),
    await labelsCard({ dataset, classes: Object.keys(dataset.classes), onImported: show }),
    card(
      "Items",
      null,
      columnsRead(dataset),
      items,
      moreButton(itemsPath, firstPage, (more) => items.append(...figures(more))),
    ),
  ];
}
