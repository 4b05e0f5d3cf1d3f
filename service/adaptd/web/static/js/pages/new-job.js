import { get, getAll, post } from "../api.js";
import { fill, html } from "../dom.js";
import { forgetName, recall } from "../draft.js";
import { words } from "../format.js";
import { jobOptions } from "../job/options.js";
import { show } from "../navigation.js";
import { actionForm } from "../parts/actions.js";
import { badge } from "../parts/layout.js";
import { datasetSlot } from "../upload/slot.js";

const { button, div, h1, h2, header, p, section } = html;

const ROLES = {
  source: {
    title: "Labelled examples",
    purpose: "The model learns its classes from these.",
    accepts: (dataset) => dataset.labeled,
    hint: "Images in one folder per class, a zip of them, or a table of texts and labels.",
  },
  target: {
    title: "Data to classify",
    purpose: "The model adapts to these and labels them. They need no labels.",
    accepts: () => true,
    hint: "A folder or zip of images, a table of texts, or one text per line.",
  },
};

/** Why these datasets cannot start a job yet, or null. */
function obstacle({ source, target }, secondSource) {
  if (source && !source.labeled) {
    return "The source has no labels. Sort its images into class folders, or add a label column.";
  }
  const classes = Object.keys({ ...source?.classes, ...secondSource?.classes });
  if (source && classes.length < 2) {
    return `The source has only the class “${classes[0]}”. It needs at least two.`;
  }
  if (!source && !target) return "Add a source and a target to begin.";
  if (!source || !target) return `Add the ${source ? "target" : "source"} to begin.`;
  if (source.modality !== target.modality) {
    return `The source holds ${source.modality}s but the target holds ${target.modality}s.`;
  }
  if (secondSource && secondSource.modality !== source.modality) {
    return `The second source, under Options, holds ${secondSource.modality}s.`;
  }
  return null;
}

export async function newJobPage({ signal }) {
  const [methods, backbones, datasets, source, target] = await Promise.all([
    get("methods"),
    get("backbones"),
    getAll("datasets"),
    recall("source"),
    recall("target"),
  ]);
  const chosen = { source, target };
  const labelledDatasets = datasets.filter(ROLES.source.accepts);
  const options = jobOptions({
    methods: methods.items,
    backbones: backbones.items,
    labelledDatasets,
    onChange: showReadiness,
  });
  const start = button({ class: "primary large" }, "Start adapting");
  const status = p({ class: "hint", role: "status" });

  function choose(role, dataset) {
    chosen[role] = dataset;
    if (dataset && ROLES.source.accepts(dataset)) options.offerSource(dataset);
    options.setModality((chosen.source ?? chosen.target)?.modality ?? null);
    showReadiness();
  }

  function showReadiness() {
    const reason = obstacle(chosen, options.secondSource());
    start.disabled = reason !== null;
    fill(status, reason ?? "Ready. The defaults suit most data.");
  }

  async function startJob() {
    const job = await post("jobs", options.read(chosen.source, chosen.target));
    forgetName();
    if (!signal.aborted) show(`#/jobs/${job.id}`);
  }

  function slot(role) {
    const { title, purpose, hint, accepts } = ROLES[role];
    const onChange = (dataset) => choose(role, dataset);
    const handlers = { onChange, onDeleted: options.withdrawSource };
    return section(
      { class: `card stack side ${role}`, "aria-label": words(role) },
      header(badge(words(role)), h2(title), p({ class: "hint" }, purpose)),
      datasetSlot({ role, hint, datasets, accepts, initial: chosen[role], signal, ...handlers }),
    );
  }

  return [
    header(
      { class: "welcome" },
      h1("Fit a classifier to your own data"),
      p(
        { class: "subtitle" },
        "Bring labelled examples from one place and unlabelled images or texts from another. " +
          "You get a label for every item, a model for new ones, and how far to trust it.",
      ),
    ),
    div({ class: "columns" }, slot("source"), slot("target")),
    actionForm(startJob, div({ class: "launch" }, start, status), options.element),
  ];
}
