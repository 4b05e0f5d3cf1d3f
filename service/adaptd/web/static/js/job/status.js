import { badge } from "../parts/layout.js";

const STATUSES = {
  queued: ["Queued", ""],
  running: ["Running", "info"],
  succeeded: ["Done", "good"],
  failed: ["Failed", "error"],
  cancelled: ["Cancelled", ""],
};

const STAGES = {
  queued: "Waiting for a worker",
  starting: "Starting",
  load: "Loading the pretrained model",
  encode: "Reading every item",
  control: "Training a model without adaptation, to compare with",
  source: "Training on the source",
  choose: "Trying ways to adapt",
  tune: "Training the backbone’s last blocks",
  second_opinion: "Checking with a second pretrained model",
  teach: "Learning from your labels",
  report: "Writing the report",
  predict: "Labelling every item",
};

/** Any other stage is named after the method that it trains. */
export const stageTitle = (stage, methodTitle) =>
  STAGES[stage] ?? `Adapting: ${methodTitle(stage)}`;

export const statusBadge = (job) => badge(...STATUSES[job.status]);

export const isLive = (job) => job.status === "queued" || job.status === "running";
