import { get, getAll, getIfPresent, upload } from "../api.js";
import { html } from "../dom.js";
import { count, moment, nameOf } from "../format.js";
import { aliasCard } from "../model/aliases.js";
import { bulkCard, refreshCard } from "../model/dataset-jobs.js";
import { exportButton } from "../model/export.js";
import { predictCard } from "../model/predict.js";
import { trafficCard } from "../model/traffic.js";
import { show } from "../navigation.js";
import { deleteButton, renameButton } from "../parts/actions.js";
import { emptyState, notice } from "../parts/feedback.js";
import { badge, card, facts, pageHeader } from "../parts/layout.js";
import { listing } from "../parts/listing.js";
import { methodTitles } from "../parts/methods.js";
import { fileButton } from "../upload/drop-zone.js";
import { startTransfer } from "../upload/transfer.js";

const { a, code, div, h3, span } = html;

const describeModel = ({ modality, labels }) =>
  `Sorts ${modality}s into ${count(labels.length, "class", "classes")}`;

const deleteModel = (model) =>
  deleteButton({
    path: `models/${model.id}`,
    name: nameOf(model),
    consequence: "Programs that call it will get an error.",
    onDeleted: () => show("#/models"),
  });

function importModel({ file }, place, signal) {
  const form = new FormData();
  form.append("file", file);
  const send = (onProgress, stop) => upload("models", form, onProgress, stop);
  const transfer = startTransfer({ name: file.name, section: "models", send });
  place.querySelector(".notice")?.remove();
  place.append(transfer.element);
  transfer.watch(({ record, error }) => {
    if (record) show(`#/models/${record.id}`);
    if (error) place.append(notice("error", error.message));
  }, signal);
}

export async function modelsPage({ signal }) {
  const aliases = Map.groupBy(await getAll("aliases"), (alias) => alias.model);
  const importing = div({ class: "stack" });
  const onFiles = ([file]) => importModel(file, importing, signal);
  return [
    pageHeader(
      "Models",
      "Every finished job leaves a model that is ready to predict.",
      fileButton("Import a model", { accept: ".zip" }, onFiles),
    ),
    importing,
    await listing({
      path: "models",
      signal,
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

export async function modelPage({ id, signal }) {
  const model = await get(`models/${id}`);
  const [methodTitle, job, aliases, traffic, ...jobCards] = await Promise.all([
    methodTitles(),
    model.job_id && getIfPresent(`jobs/${model.job_id}`),
    aliasCard(model),
    trafficCard(model, signal),
    bulkCard(model, signal),
    refreshCard(model, signal),
  ]);
  const noReport = model.job_id ? "Deleted with its job" : "None: it was imported";
  return [
    pageHeader(
      nameOf(model),
      `${describeModel(model)} · created ${moment(model.created_at)}`,
      renameButton(`models/${model.id}`, nameOf(model)),
      deleteModel(model),
      exportButton(model, "onnx"),
      exportButton(model, "bundle"),
    ),
    predictCard(model, { linksToModel: false }),
    aliases,
    traffic,
    div({ class: "columns" }, jobCards),
    card(
      "About this model",
      null,
      facts([
        ["Method", methodTitle(model.method ?? "unknown")],
        ["Backbone", model.backbone],
        ["Report", job ? a({ href: `#/jobs/${job.id}` }, "Read it") : noReport],
        ["Id", code(model.id)],
      ]),
      h3("Classes"),
      div(
        { class: "row" },
        model.labels.map((label) => badge(label)),
      ),
    ),
  ];
}
