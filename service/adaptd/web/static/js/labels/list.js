// The labels that people gave to a dataset's items, each open to correction.

import { get } from "../api.js";
import { html } from "../dom.js";
import { reportFailure } from "../parts/actions.js";
import { choice } from "../parts/field.js";
import { gallery, itemFigure } from "../parts/item.js";
import { badge, card } from "../parts/layout.js";
import { moreButton } from "../parts/listing.js";
import { askForNewClass, NO_CLASS } from "./classes.js";
import { giveAnswer, sendAnswers } from "./outbox.js";
import { exportButton, importButton } from "./sheets.js";

const ITEMS_PER_PAGE = 12;
// No label is empty or holds a line break.
const NO_LABEL = "";
const NEW_CLASS = "\n";

function labelChoice(dataset, item, classes, onCorrected) {
  const names = new Set([...classes, item.given, ...item.conflicts, NO_CLASS]);
  const options = [...names].map((name) => [name, name]);
  options.push([NEW_CLASS, "Another class…"], [NO_LABEL, "No label"]);
  let saved = item.given;

  async function correct() {
    const label = list.value === NEW_CLASS ? await askForNewClass([...names]) : list.value;
    if (label && !names.has(label)) list.prepend(html.option({ value: label }, label));
    names.add(label ?? saved);
    list.value = saved = label ?? saved;
    if (label === null) return;
    giveAnswer(dataset.id, item.id, label || null);
    await sendAnswers();
    await onCorrected?.();
  }

  const onchange = () => correct().catch(reportFailure);
  const list = choice(options, { "aria-label": `Label of ${item.id}`, onchange }, item.given);
  return list;
}

/** `onCorrected` follows a change of one label, and `onImported` a change of many. */
export async function labelsCard({ dataset, classes, onCorrected, onImported }) {
  const path = `datasets/${dataset.id}/labels?limit=${ITEMS_PER_PAGE}`;
  const firstPage = await get(path);
  const known = [...classes, ...firstPage.items.map((item) => item.given)];
  const figure = (item) =>
    itemFigure(dataset, item, [
      labelChoice(dataset, item, known, onCorrected),
      item.conflicts.length > 0 && badge("Disputed", "warning"),
    ]);
  const figures = gallery(dataset, firstPage.items.map(figure));
  figures.classList.add("labelled");
  const hasLabels = firstPage.items.length > 0;
  return card(
    "Your labels",
    hasLabels
      ? "They belong to the dataset, so every job on it shares them. A change is saved at once."
      : "None yet. Labels made elsewhere come in as a table with the columns id and label.",
    html.div(
      { class: "row" },
      hasLabels && exportButton(dataset),
      importButton(dataset, onImported),
    ),
    figures,
    moreButton(path, firstPage, (more) => figures.append(...more.map(figure))),
  );
}
