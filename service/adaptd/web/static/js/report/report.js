// The report, in reading order: the verdict, then the evidence.

import { get, getIfPresent } from "../api.js";
import { html } from "../dom.js";
import { warningNotices } from "../parts/feedback.js";
import { methodTitles } from "../parts/methods.js";
import { candidatesCard } from "./candidates.js";
import { classMixCard, sourceAccuracyCard } from "./classes.js";
import { confidenceCard, leastSureCard, unfamiliarCard } from "./items.js";
import { mistakesCard } from "./mistakes.js";
import { shiftCard } from "./shift.js";
import { verdictCard } from "./verdict.js";

const columns = (...cards) => html.div({ class: "columns" }, cards);

export async function reportView(job) {
  const [report, check, target, methodTitle] = await Promise.all([
    get(`jobs/${job.id}/report`),
    get(`jobs/${job.id}/labels`),
    getIfPresent(`datasets/${job.request.target}`),
    methodTitles(),
  ]);
  const measured = report.measured ?? check.measured;
  return [
    verdictCard(report, measured, job.id),
    warningNotices(job.warnings),
    shiftCard(report),
    columns(classMixCard(report), confidenceCard(report)),
    leastSureCard(report, target),
    unfamiliarCard(report, target),
    sourceAccuracyCard(report),
    candidatesCard(report, methodTitle),
    measured && mistakesCard(measured),
  ];
}
