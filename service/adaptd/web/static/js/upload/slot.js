// One side of a new job: empty, uploading, refused or holding a dataset.

import { remove } from "../api.js";
import { fill, html } from "../dom.js";
import { count, moment, nameOf, percent, words } from "../format.js";
import { columnsRead, datasetPreview, describeDataset } from "../parts/dataset-summary.js";
import { notice } from "../parts/feedback.js";
import { choice, field } from "../parts/field.js";
import { badge } from "../parts/layout.js";
import { columnsForm } from "./columns.js";
import { dropZone } from "./drop-zone.js";
import { sendDataset } from "./send.js";

const { a, button, details, div, h2, header, p, progress, section, summary } = html;

const ROLES = {
  source: {
    title: "Labelled examples",
    purpose: "The model learns its classes from these.",
    formats: "Images in one folder per class, a zip of them, or a table of texts and labels.",
  },
  target: {
    title: "Data to classify",
    purpose: "The model adapts to these and labels them. They need no labels.",
    formats: "A folder or zip of images, a table of texts, or one text per line.",
  },
};

export const datasetChoices = (datasets) =>
  datasets.map((dataset) => [
    dataset.id,
    `${nameOf(dataset)} · ${describeDataset(dataset)} · ${moment(dataset.created_at)}`,
  ]);

export function datasetSlot({ role, initial, existing, onChange }) {
  const { title, purpose, formats } = ROLES[role];
  const body = div({ class: "stack", tabindex: -1 });

  function showState(dataset, ...content) {
    // The focused control is about to go, and the keyboard would start again from the top.
    const hadFocus = body.contains(document.activeElement);
    fill(body, content);
    if (hadFocus) body.focus({ preventScroll: true });
    onChange(dataset);
  }

  function existingPicker() {
    const picker = choice([["", "Choose…"], ...datasetChoices(existing)]);
    // A separate button, because arrow keys change a closed list's value at every press.
    const use = () => picker.value && showDataset(existing[picker.selectedIndex - 1]);
    return div(
      { class: "with-button" },
      field("Or use an earlier upload", picker),
      button({ onclick: use }, "Use"),
    );
  }

  function showEmpty(...problem) {
    const zone = dropZone({ title: "Drop files or a folder here", hint: formats, onFiles: send });
    showState(null, problem, zone, existing.length > 0 && existingPicker());
  }

  function showDataset(dataset, files) {
    const columns = columnsRead(dataset);
    const readAgain = (named) => send(files, named, dataset);
    showState(
      dataset,
      div(
        { class: "with-button" },
        div(
          a({ href: `#/datasets/${dataset.id}` }, nameOf(dataset)),
          p({ class: "hint" }, describeDataset(dataset)),
        ),
        button({ onclick: () => showEmpty() }, "Replace"),
      ),
      datasetPreview(dataset, role),
      columns,
      columns &&
        files &&
        details(summary("Change columns"), columnsForm(dataset.columns, readAgain)),
    );
  }

  async function send(files, columns = {}, misread = null) {
    if (files.length === 0) return showEmpty(notice("error", "There are no files in that."));
    const stop = new AbortController();
    const bar = progress({ value: 0, "aria-label": "Upload" });
    const status = p(`Uploading ${count(files.length, "file")}…`);
    const onProgress = (sent) => {
      bar.value = sent;
      fill(status, sent < 1 ? `Uploading… ${percent(sent)}` : "Reading and checking…");
    };
    const cancel = button({ onclick: () => stop.abort() }, "Cancel");
    showState(null, div({ class: "drop-zone" }, status, bar, cancel));
    try {
      const dataset = await sendDataset(files, columns, onProgress, stop.signal);
      if (misread) await remove(`datasets/${misread.id}`);
      showDataset(dataset, files);
    } catch (error) {
      if (stop.signal.aborted) return showEmpty();
      const isAboutColumns = /\b(text|label|id)_column\b/.test(error.message);
      showEmpty(
        notice("error", error.message),
        isAboutColumns && columnsForm(columns, (named) => send(files, named, misread)),
      );
    }
  }

  if (initial) showDataset(initial);
  else showEmpty();
  return section(
    { class: `card stack slot ${role}`, "aria-label": words(role) },
    header(badge(words(role)), h2(title), p({ class: "hint" }, purpose)),
    body,
  );
}
