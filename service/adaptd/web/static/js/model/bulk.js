import { getAll, patch, post } from "../api.js";
import { fill, html } from "../dom.js";
import { recall } from "../draft.js";
import { asName, nameOf } from "../format.js";
import { show } from "../navigation.js";
import { actionButton, actionForm } from "../parts/actions.js";
import { card } from "../parts/layout.js";
import { datasetSlot } from "../upload/slot.js";

const { button, div, p } = html;

/** Starts a job on a new or an earlier upload: to label it, or to adapt the model to it first. */
export async function bulkCard(model, signal) {
  const role = `batch.${model.id}`;
  const [datasets, initial] = await Promise.all([getAll("datasets"), recall(role)]);
  const start = button({ class: "primary" }, "Label it");
  const adapt = actionButton("Adapt the model to it", startRefresh);
  const status = p({ class: "hint" });
  let chosen = null;

  function onChange(dataset) {
    chosen = dataset;
    start.disabled = adapt.disabled = dataset?.modality !== model.modality;
    const isWrongKind = dataset !== null && start.disabled;
    fill(status, isWrongKind && `This model reads ${model.modality}s, not ${dataset.modality}s.`);
  }

  async function startJob() {
    const job = await post(`models/${model.id}/predictions`, { dataset: chosen.id });
    await patch(`jobs/${job.id}`, { name: asName(`${nameOf(chosen)} by ${nameOf(model)}`) });
    if (!signal.aborted) show(`#/jobs/${job.id}`);
  }

  async function startRefresh() {
    const name = asName(`${nameOf(model)} → ${nameOf(chosen)}`);
    const job = await post("jobs", { model: model.id, target: chosen.id, name });
    if (!signal.aborted) show(`#/jobs/${job.id}`);
  }

  return card(
    "Label a whole dataset",
    "The result is a CSV file, with a report on how far to trust it. Adapting also makes a new model, and compares it with this one.",
    datasetSlot({
      role,
      hint:
        model.modality === "image"
          ? "A folder or zip of images."
          : "A table, or one text per line.",
      initial,
      existing: datasets.filter((dataset) => dataset.modality === model.modality),
      onChange,
      signal,
    }),
    actionForm(startJob, div({ class: "row" }, start, adapt, status)),
  );
}
