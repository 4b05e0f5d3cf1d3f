// The jobs that start from a model and a dataset: a bulk prediction, and a refresh.

import { getAll, patch, post } from "../api.js";
import { fill, html } from "../dom.js";
import { recall } from "../draft.js";
import { asName, nameOf } from "../format.js";
import { show } from "../navigation.js";
import { actionForm } from "../parts/actions.js";
import { choice, field } from "../parts/field.js";
import { card } from "../parts/layout.js";
import { datasetSlot } from "../upload/slot.js";

const { button, div, p } = html;

/** Takes a new or an earlier upload, and opens the job that `submit` makes of it. */
async function datasetForm(model, signal, { role, verb, submit, options }) {
  const [datasets, initial] = await Promise.all([getAll("datasets"), recall(role)]);
  const start = button({ class: "primary" }, verb);
  const status = p({ class: "hint" });
  let chosen = null;

  function onChange(dataset) {
    chosen = dataset;
    start.disabled = dataset?.modality !== model.modality;
    const isWrongKind = dataset !== null && start.disabled;
    fill(status, isWrongKind && `This model reads ${model.modality}s, not ${dataset.modality}s.`);
  }

  async function startJob() {
    const job = await submit(chosen);
    if (!signal.aborted) show(`#/jobs/${job.id}`);
  }

  return [
    datasetSlot({
      role,
      hint:
        model.modality === "image"
          ? "A folder or zip of images."
          : "A table, or one text per line.",
      initial,
      datasets,
      accepts: (dataset) => dataset.modality === model.modality,
      onChange,
      signal,
    }),
    actionForm(startJob, options, div({ class: "row" }, start, status)),
  ];
}

export async function bulkCard(model, signal) {
  async function submit(dataset) {
    const job = await post(`models/${model.id}/predictions`, { dataset: dataset.id });
    return patch(`jobs/${job.id}`, { name: asName(`${nameOf(dataset)} by ${nameOf(model)}`) });
  }
  return card(
    "Label a whole dataset",
    "The result is a CSV file, with a report on how far to trust it.",
    await datasetForm(model, signal, { role: `batch.${model.id}`, verb: "Label it", submit }),
  );
}

export async function refreshCard(model, signal) {
  const labels = choice([
    ["measure", "Only measure with them"],
    ["learn", "Learn from them"],
  ]);
  const submit = (dataset) =>
    post("jobs", {
      model: model.id,
      target: dataset.id,
      name: asName(`${nameOf(model)} → ${nameOf(dataset)}`),
      learn_from_target_labels: labels.value === "learn",
    });
  return card(
    "Refresh it on newer data",
    "This model stays as it is. The result is a new one, with a report on whether to switch.",
    await datasetForm(model, signal, {
      role: `refresh.${model.id}`,
      verb: "Refresh",
      submit,
      options: field("If that data has labels", labels, "A new class needs them to be learned."),
    }),
  );
}
