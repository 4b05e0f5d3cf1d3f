// The place for one dataset: empty, uploading, refused or filled.

import { getAll } from "../api.js";
import { fill, html } from "../dom.js";
import { awaitedUploads, remember } from "../draft.js";
import { moment, nameOf } from "../format.js";
import { deleteButton, reportFailure } from "../parts/actions.js";
import { columnsRead, datasetPreview, describeDataset } from "../parts/dataset-summary.js";
import { markFault } from "../parts/faults.js";
import { notice } from "../parts/feedback.js";
import { choice, field } from "../parts/field.js";
import { dropZone, takeDrops } from "./drop-zone.js";
import { readingForm, readingOf, refusedTable, tableOf } from "./reading.js";
import { sendDataset } from "./send.js";

const { a, button, details, div, p, summary } = html;

// By dataset id, the upload that made it, whose files can be read again another way.
const uploaded = new Map();

export const datasetChoices = (datasets) =>
  datasets.map((dataset) => [
    dataset.id,
    `${nameOf(dataset)} · ${describeDataset(dataset)} · ${moment(dataset.created_at)}`,
  ]);

function earlierReading(dataset, onDeleted) {
  const message = notice(
    "info",
    div(
      { class: "with-button" },
      p("The earlier reading is kept under Datasets."),
      deleteButton({
        path: `datasets/${dataset.id}`,
        name: "the earlier reading",
        consequence: "Jobs that used it can no longer show its items or be refined.",
        onDeleted: () => {
          message.remove();
          onDeleted?.(dataset);
        },
      }),
    ),
  );
  return message;
}

/**
 * Offers those of the earlier `datasets` that it `accepts`. Whatever is chosen is remembered under
 * `role`. `onChange` gets the dataset, or null, and `onDeleted` one that was deleted here.
 */
export function datasetSlot({ role, hint, initial, datasets, accepts, signal, ...handlers }) {
  const { onChange, onDeleted } = handlers;
  const body = div({ class: "stack slot", tabindex: -1 });
  let current = null;
  let watching = null;

  function showState(dataset, ...content) {
    // The focused control is about to go, and the keyboard would start again from the top.
    const hadFocus = body.contains(document.activeElement);
    fill(body, content);
    if (hadFocus) body.focus({ preventScroll: true });
    current = dataset;
    onChange(dataset);
  }

  const currentDatasets = () => getAll("datasets").catch(() => datasets);

  function choose(dataset, ...news) {
    remember(role, dataset?.id);
    if (dataset) showDataset(dataset, news);
    else showEmpty(currentDatasets(), news);
  }

  function existingPicker(existing) {
    const picker = choice([["", "Choose…"], ...datasetChoices(existing)]);
    // A separate button, because arrow keys change a closed list's value at every press.
    const use = () => picker.value && choose(existing[picker.selectedIndex - 1]);
    return div(
      { class: "with-button" },
      field("Or use an earlier upload", picker),
      button({ onclick: use }, "Use"),
    );
  }

  async function showEmpty(earlier, ...news) {
    const zone = dropZone({ title: "Drop files or a folder here", hint, onFiles: send });
    showState(null, news, zone);
    const existing = (await earlier).filter(accepts);
    if (existing.length > 0) zone.after(existingPicker(existing));
  }

  function showDataset(dataset, ...news) {
    const { files, reading = readingOf(dataset) } = uploaded.get(dataset.id) ?? {};
    const table = tableOf(dataset);
    const onChosen = (next, chosenFiles) => send(chosenFiles, next, dataset);
    showState(
      dataset,
      news,
      div(
        { class: "with-button" },
        div(
          a({ href: `#/datasets/${dataset.id}` }, nameOf(dataset)),
          p({ class: "hint" }, describeDataset(dataset)),
        ),
        button({ onclick: () => choose(null) }, "Replace"),
      ),
      datasetPreview(dataset, role),
      columnsRead(dataset),
      (table.columns.length > 0 || table.hasEncoding || table.hasLabels) &&
        details(summary("Change how it is read"), readingForm({ table, reading, files, onChosen })),
    );
  }

  function showRefusal(error, { files, reading, misread, before }) {
    const table = refusedTable(error);
    if (!table) return choose(before, notice("error", error.message));
    const onChosen = (next) => send(files, next, misread);
    const form = readingForm({ table, reading, files, onChosen });
    choose(null, form);
    if (!markFault(form, error)) form.before(notice("error", error.message));
  }

  function follow(upload) {
    const onEnd = ({ record, error }) => {
      if (error) return showRefusal(error, upload);
      if (!record) return choose(upload.before);
      uploaded.set(record.id, upload);
      choose(record, upload.misread && earlierReading(upload.misread, onDeleted));
    };
    showState(null, upload.element);
    watching = new AbortController();
    upload.watch(onEnd, AbortSignal.any([signal, watching.signal]));
  }

  function send(files, reading = {}, misread = null) {
    if (files.length === 0) return reportFailure(new Error("There are no files in that."));
    // An upload still under way goes on in the tray, and no longer fills this slot.
    watching?.abort();
    const upload = { ...sendDataset(files, reading), files, reading, misread, before: current };
    awaitedUploads.set(role, upload);
    // For when it ends while another page is open. A refusal waits there to be shown on return.
    upload.outcome.then(({ record, error }) => {
      if (error || awaitedUploads.get(role) !== upload) return;
      awaitedUploads.delete(role);
      if (record) remember(role, record.id);
    });
    follow(upload);
  }

  takeDrops(body, send);
  if (awaitedUploads.has(role)) follow(awaitedUploads.get(role));
  else if (initial) showDataset(initial);
  else showEmpty(datasets);
  return body;
}
