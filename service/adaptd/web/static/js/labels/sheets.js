// Labels as CSV files, so that a team can label elsewhere.

import { post } from "../api.js";
import { html } from "../dom.js";
import { count } from "../format.js";
import { reportFailure } from "../parts/actions.js";
import { csvButton } from "../parts/csv-download.js";
import { showDialog } from "../parts/dialog.js";
import { notice } from "../parts/feedback.js";
import { field } from "../parts/field.js";
import { announce } from "../parts/tray.js";
import { fileButton } from "../upload/drop-zone.js";

/** Resolves to the names that the user means as new classes, or null. */
async function askWhichAreNew(refusal, named) {
  const names = html.textarea({ rows: 3, required: true }, named.join("\n"));
  const confirmed = await showDialog({
    title: "Nothing was imported",
    body: [
      notice("error", refusal.message),
      field("New classes", names, "One to a line. If it is a typo, mend the file instead."),
    ],
    confirm: "Import with these classes",
  });
  return confirmed ? names.value.split("\n").filter((name) => name.trim()) : null;
}

/** Resolves to whether the labels were stored. */
async function importLabels(dataset, file, newClasses = []) {
  const form = new FormData();
  for (const name of newClasses) form.append("new_classes", name);
  form.append("file", file);
  try {
    const { stored } = await post(`datasets/${dataset.id}/labels`, form);
    announce("good", `Imported ${count(stored, "new or changed label")} from ${file.name}.`);
    return true;
  } catch (error) {
    if (error.code !== "no_such_class") throw error;
    const named = await askWhichAreNew(error, newClasses);
    return named !== null && importLabels(dataset, file, named);
  }
}

export const importButton = (dataset, onImported) =>
  fileButton("Import labels", {}, ([{ file }]) =>
    importLabels(dataset, file)
      .then((isStored) => isStored && onImported())
      .catch(reportFailure),
  );

export const exportButton = (dataset) =>
  csvButton("Export labels", `datasets/${dataset.id}/labels`);

export const sampleButton = (label, job, purpose, size) =>
  csvButton(label, `jobs/${job.id}/sample?purpose=${purpose}&size=${size}`, { class: "quiet" });
