import { get, getIfPresent, post } from "../api.js";
import { html } from "../dom.js";
import { count, moment, nameOf } from "../format.js";
import { checkView } from "../job/check.js";
import { progressView } from "../job/progress.js";
import { isLive, statusBadge } from "../job/status.js";
import { trainingView } from "../job/training.js";
import { exportButton } from "../model/export.js";
import { predictCard } from "../model/predict.js";
import { actionButton, downloadButton } from "../parts/actions.js";
import { showDialog } from "../parts/dialog.js";
import { emptyState, notice, warningNotices } from "../parts/feedback.js";
import { card, facts, pageHeader } from "../parts/layout.js";
import { reportView } from "../report/report.js";

const { a, nav, p, strong } = html;

const tryView = (job, model) =>
  model
    ? predictCard(model)
    : emptyState("The model is gone", "It has been deleted. Its report and predictions remain.");

const TABS = {
  "": { title: "Report", view: reportView },
  check: { title: "Check accuracy", view: checkView },
  try: { title: "Try it", view: tryView },
  training: { title: "Training", view: trainingView },
};

const tabBar = (job, current) =>
  nav(
    { class: "tabs", "aria-label": "Job" },
    Object.entries(TABS).map(([tab, { title }]) =>
      a(
        { href: `#/jobs/${job.id}${tab && "/"}${tab}`, "aria-current": tab === current && "page" },
        title,
      ),
    ),
  );

const jobHeader = (job, ...actions) =>
  pageHeader(
    nameOf(job),
    [!isLive(job) && statusBadge(job), ` Started ${moment(job.created_at)}`],
    actions,
  );

const predictionsButton = (job) =>
  downloadButton("Download predictions", `jobs/${job.id}/predictions`, "predictions.csv", {
    class: "primary",
  });

async function livePage(job, signal) {
  async function cancel() {
    const confirmed = await showDialog({
      title: "Cancel this job?",
      body: p("It will leave no model and no predictions."),
      confirm: "Cancel job",
      dismiss: "Keep running",
      tone: "danger",
    });
    if (confirmed) await post(`jobs/${job.id}/cancel`);
  }
  return [jobHeader(job, actionButton("Cancel", cancel)), await progressView(job, signal)];
}

const stoppedPage = async (job) => [
  jobHeader(job, a({ class: "button", href: "#/" }, "Set up a new job")),
  job.status === "failed"
    ? notice("error", strong("This job failed. "), job.error.message)
    : notice("info", "This job was cancelled before it had a result."),
  warningNotices(job.warnings),
  job.kind === "adapt" && (await trainingView(job)),
];

async function bulkPredictionPage(job) {
  const [model, dataset] = await Promise.all([
    getIfPresent(`models/${job.request.model}`),
    getIfPresent(`datasets/${job.request.dataset}`),
  ]);
  return [
    jobHeader(job, predictionsButton(job)),
    warningNotices(job.warnings),
    card(
      "The predictions are ready",
      "One row for each item, with its label and the model's confidence.",
      facts([
        ["Model", model ? a({ href: `#/models/${model.id}` }, nameOf(model)) : "Deleted"],
        ["Dataset", dataset ? `${nameOf(dataset)}, ${count(dataset.size, "item")}` : "Deleted"],
      ]),
    ),
  ];
}

async function resultPage(job, tab) {
  const model = job.model_id && (await getIfPresent(`models/${job.model_id}`));
  return [
    jobHeader(job, model && exportButton(model, "bundle"), predictionsButton(job)),
    tabBar(job, tab),
    await TABS[tab].view(job, model),
  ];
}

export async function jobPage({ id, tab = "", signal }) {
  const job = await get(`jobs/${id}`);
  if (isLive(job)) return livePage(job, signal);
  if (job.status !== "succeeded") return stoppedPage(job);
  return job.kind === "adapt" ? resultPage(job, tab) : bulkPredictionPage(job);
}
