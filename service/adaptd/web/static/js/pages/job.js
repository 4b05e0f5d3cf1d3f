import { get, getIfPresent, post } from "../api.js";
import { html } from "../dom.js";
import { rememberRequest } from "../draft.js";
import { moment, nameOf } from "../format.js";
import { progressView } from "../job/progress.js";
import { isLive, statusBadge } from "../job/status.js";
import { batchCard, trainingView } from "../job/training.js";
import { loopView } from "../labels/loop.js";
import { exportButton } from "../model/export.js";
import { predictCard } from "../model/predict.js";
import { show } from "../navigation.js";
import { actionButton, renameButton } from "../parts/actions.js";
import { csvButton } from "../parts/csv-download.js";
import { showDialog } from "../parts/dialog.js";
import { emptyState, notice, warningNotices } from "../parts/feedback.js";
import { pageHeader } from "../parts/layout.js";
import { announce } from "../parts/tray.js";
import { reportView } from "../report/report.js";
import { inPageWords } from "../wording.js";

const { a, nav, p, strong } = html;

const tryView = (job, model) =>
  model
    ? predictCard(model)
    : emptyState("The model is gone", "It has been deleted. Its report and predictions remain.");

const TABS = {
  "": { title: "Report", view: reportView },
  check: { title: "Teach and measure", view: loopView },
  try: { title: "Try it", view: tryView },
  training: { title: "Training", view: trainingView },
};

const tabsOf = (job) =>
  Object.keys(TABS).filter((tab) => tab !== "training" || job.kind === "adapt");

const tabBar = (job, current) =>
  nav(
    { class: "tabs", "aria-label": "Job" },
    tabsOf(job).map((tab) =>
      a(
        { href: `#/jobs/${job.id}${tab && "/"}${tab}`, "aria-current": tab === current && "page" },
        TABS[tab].title,
      ),
    ),
  );

const jobHeader = (job, ...actions) =>
  pageHeader(
    nameOf(job),
    [!isLive(job) && statusBadge(job), ` Started ${moment(job.created_at)}`],
    renameButton(`jobs/${job.id}`, nameOf(job)),
    actions,
  );

const predictionsButton = (job) =>
  csvButton("Download predictions", `jobs/${job.id}/predictions`, { class: "primary" });

async function livePage(job, signal) {
  async function cancel() {
    const confirmed = await showDialog({
      title: "Cancel this job?",
      body: p("It will leave no model and no predictions."),
      confirm: "Cancel job",
      dismiss: "Keep running",
      tone: "danger",
    });
    if (!confirmed) return;
    const { status } = await post(`jobs/${job.id}/cancel`);
    if (status !== "cancelled")
      announce("info", `Too late to cancel: the job had already ${status}.`);
  }
  return [jobHeader(job, actionButton("Cancel", cancel)), await progressView(job, signal)];
}

async function tryAgainButton({ request: { refines, model, ...request } }) {
  const link = (text, href) => a({ class: "button", href }, text);
  if (refines && (await getIfPresent(`jobs/${refines}`)))
    return link("Back to your labels", `#/jobs/${refines}/check`);
  if (model && (await getIfPresent(`models/${model}`)))
    return link("Back to the model", `#/models/${model}`);
  return actionButton("Set up a new job", () => {
    rememberRequest(request);
    show("#/");
  });
}

const stoppedPage = async (job) => [
  jobHeader(job, await tryAgainButton(job)),
  job.status === "failed"
    ? notice("error", strong("This job failed. "), inPageWords(job.error.message))
    : notice("info", "This job was cancelled before it had a result."),
  warningNotices(job.warnings),
  job.kind === "adapt" && (await trainingView(job)),
];

async function resultPage(job, tab) {
  const model = job.model_id && (await getIfPresent(`models/${job.model_id}`));
  return [
    jobHeader(job, model && exportButton(model, "bundle"), predictionsButton(job)),
    tabBar(job, tab),
    await TABS[tab].view(job, model),
    job.kind === "predict" && tab === "" && (await batchCard(job)),
  ];
}

export async function jobPage({ id, tab = "", signal }) {
  const job = await get(`jobs/${id}`);
  if (isLive(job)) return livePage(job, signal);
  if (job.status !== "succeeded") return stoppedPage(job);
  return resultPage(job, tabsOf(job).includes(tab) ? tab : "");
}
