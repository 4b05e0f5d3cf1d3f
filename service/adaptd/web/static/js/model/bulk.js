import { getAll, post } from "../api.js";
import { html } from "../dom.js";
import { show } from "../navigation.js";
import { actionForm } from "../parts/actions.js";
import { choice, field } from "../parts/field.js";
import { card } from "../parts/layout.js";
import { datasetChoices } from "../upload/slot.js";

const { a, button, div } = html;

/** Starts a job that labels every item of an uploaded dataset. */
export async function bulkCard(model) {
  const items = await getAll("datasets");
  const datasets = items.filter((dataset) => dataset.modality === model.modality);
  const dataset = choice(datasetChoices(datasets));
  async function start() {
    const job = await post(`models/${model.id}/predictions`, { dataset: dataset.value });
    show(`#/jobs/${job.id}`);
  }
  return card(
    "Label a whole dataset",
    [
      "The result is a CSV file. For new data, ",
      a({ href: "#/" }, "upload it as a target"),
      " first.",
    ],
    datasets.length > 0 &&
      actionForm(
        start,
        div({ class: "with-button" }, field("Dataset", dataset), button("Label it")),
      ),
  );
}
