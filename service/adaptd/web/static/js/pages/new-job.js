import { get, getAll, post } from "../api.js";
import { fill, html } from "../dom.js";
import { recall, remember } from "../draft.js";
import { jobOptions } from "../job/options.js";
import { show } from "../navigation.js";
import { actionForm } from "../parts/actions.js";
import { datasetSlot } from "../upload/slot.js";

const { button, div, h1, header, p } = html;

/** Why these datasets cannot start a job yet, or null. */
function obstacle({ source, target }) {
  if (source && !source.labeled) {
    return "The source has no labels. Sort its images into class folders, or add a label column.";
  }
  if (!source && !target) return "Add a source and a target to begin.";
  if (!source || !target) return `Add the ${source ? "target" : "source"} to begin.`;
  if (source.modality !== target.modality) {
    return `The source holds ${source.modality}s but the target holds ${target.modality}s.`;
  }
  return null;
}

export async function newJobPage() {
  const [methods, backbones, datasets, source, target] = await Promise.all([
    get("methods"),
    get("backbones"),
    getAll("datasets"),
    recall("source"),
    recall("target"),
  ]);
  const chosen = { source, target };
  const labelledDatasets = datasets.filter((dataset) => dataset.labeled);
  const options = jobOptions({
    methods: methods.items,
    backbones: backbones.items,
    labelledDatasets,
  });
  const start = button({ class: "primary large" }, "Start adapting");
  const status = p({ class: "hint", role: "status" });

  function choose(role, dataset) {
    chosen[role] = dataset;
    remember(role, dataset?.id);
    options.setModality((chosen.source ?? chosen.target)?.modality ?? null);
    const reason = obstacle(chosen);
    start.disabled = reason !== null;
    fill(status, reason ?? "Ready. The defaults suit most data.");
  }

  async function startJob() {
    const job = await post("jobs", options.read(chosen.source, chosen.target));
    show(`#/jobs/${job.id}`);
  }

  const slot = (role, existing) =>
    datasetSlot({ role, existing, initial: chosen[role], onChange: (it) => choose(role, it) });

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
    div({ class: "columns" }, slot("source", labelledDatasets), slot("target", datasets)),
    actionForm(startJob, div({ class: "launch" }, start, status), options.element),
  ];
}
