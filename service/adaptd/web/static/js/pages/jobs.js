import { html } from "../dom.js";
import { moment, nameOf } from "../format.js";
import { isLive, statusBadge } from "../job/status.js";
import { show } from "../navigation.js";
import { deleteButton } from "../parts/actions.js";
import { emptyState } from "../parts/feedback.js";
import { pageHeader } from "../parts/layout.js";
import { listing } from "../parts/listing.js";
import { methodTitles } from "../parts/methods.js";

const { a } = html;

export async function jobsPage({ signal }) {
  const methodTitle = await methodTitles();
  function describe({ kind, request }) {
    if (kind === "predict") return "Prediction only";
    return request.refines ? "Refined with labels" : methodTitle(request.method);
  }
  const cells = (job) => [
    a({ href: `#/jobs/${job.id}` }, nameOf(job)),
    statusBadge(job),
    describe(job),
    moment(job.created_at),
    !isLive(job) &&
      deleteButton({
        path: `jobs/${job.id}`,
        name: nameOf(job),
        consequence: "Its report and predictions go with it. Its model and your labels stay.",
        onDeleted: show,
      }),
  ];
  return [
    pageHeader("Jobs", "Each job turns a source and a target into a model and a report."),
    await listing({
      path: "jobs",
      headings: ["Name", "Status", "Method", "Started", ""],
      cells,
      signal,
      empty: emptyState(
        "No jobs yet",
        "Two datasets and one click make the first.",
        a({ class: "button primary", href: "#/" }, "Start a job"),
      ),
    }),
  ];
}
