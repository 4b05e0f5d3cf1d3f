import { get, getAll, post } from "../api.js";
import { fill, html } from "../dom.js";
import { count, moment, nameOf } from "../format.js";
import { aliasCard } from "../model/aliases.js";
import { bulkCard } from "../model/bulk.js";
import { exportButton } from "../model/export.js";
import { predictCard } from "../model/predict.js";
import { show } from "../navigation.js";
import { deleteButton } from "../parts/actions.js";
import { emptyState, whenReady } from "../parts/feedback.js";
import { badge, card, facts, pageHeader } from "../parts/layout.js";
import { listing } from "../parts/listing.js";
import { methodTitles } from "../parts/methods.js";
import { fileButton } from "../upload/drop-zone.js";

const { a, div, h3, span } = html;

const describeModel = ({ modality, labels }) =>
  `Sorts ${modality}s into ${count(labels.length, "class", "classes")}`;

const deleteModel = (model) =>
  deleteButton({
    path: `models/${model.id}`,
    name: nameOf(model),
    consequence: "Programs that call it will get an error.",
    onDeleted: () => show("#/models"),
  });

async function importModel([{ file }]) {
  const form = new FormData();
  form.append("file", file);
  show(`#/models/${(await post("models", form)).id}`);
}

export async function modelsPage() {
  const aliases = Map.groupBy(await getAll("aliases"), (alias) => alias.model);
  const importing = div();
  const onFiles = (files) => fill(importing, whenReady(importModel(files)));
  return [
    pageHeader(
      "Models",
      "Every finished job leaves a model that is ready to predict.",
      fileButton("Import a model", { accept: ".zip" }, onFiles),
    ),
    importing,
    await listing({
      path: "models",
      headings: ["Name", "Task", "Created", ""],
      cells: (model) => [
        span(
          { class: "row" },
          a({ href: `#/models/${model.id}` }, nameOf(model)),
          aliases.get(model.id)?.map((alias) => badge(alias.name, "info")),
        ),
        describeModel(model),
        moment(model.created_at),
        deleteModel(model),
      ],
      empty: emptyState(
        "No models yet",
        "Run a job to make one, or import one that another adaptd exported.",
        a({ class: "button primary", href: "#/" }, "Start a job"),
      ),
    }),
  ];
}

export async function modelPage({ id }) {
  const model = await get(`models/${id}`);
  const [methodTitle, ...uses] = await Promise.all([
    methodTitles(),
    aliasCard(model),
    bulkCard(model),
  ]);
  return [
    pageHeader(
      nameOf(model),
      `${describeModel(model)} · created ${moment(model.created_at)}`,
      deleteModel(model),
      exportButton(model, "onnx"),
      exportButton(model, "bundle"),
    ),
    predictCard(model, { linksToModel: false }),
    div({ class: "columns" }, uses),
    card(
      "About this model",
      null,
      facts([
        ["Method", methodTitle(model.method ?? "unknown")],
        ["Backbone", model.backbone],
        ["Report", model.job_id ? a({ href: `#/jobs/${model.job_id}` }, "Read it") : "None here"],
      ]),
      h3("Classes"),
      div(
        { class: "row" },
        model.labels.map((label) => badge(label)),
      ),
    ),
  ];
}
