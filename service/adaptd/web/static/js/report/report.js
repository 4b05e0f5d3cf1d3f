// The report, in reading order: the verdict, then the evidence.

import { get, getIfPresent } from "../api.js";
import { html } from "../dom.js";
import { reportOf, targetOf } from "../job/results.js";
import { notice, warningNotices } from "../parts/feedback.js";
import { methodTitles } from "../parts/methods.js";
import { automationCard } from "./automation.js";
import { candidatesCard } from "./candidates.js";
import { comparisonCard, driftCard } from "./changes.js";
import { classMixCard, sourceAccuracyCard } from "./classes.js";
import { confidenceCard, leastSureCard, unknownCard } from "./items.js";
import { classScoresCard, mistakesCard } from "./mistakes.js";
import { shiftCard } from "./shift.js";
import { verdictCard } from "./verdict.js";

const columns = (...cards) => html.div({ class: "columns" }, cards);

export async function reportView(job) {
  const [report, check, target, methodTitle] = await Promise.all([
    reportOf(job),
    get(`jobs/${job.id}/labels`),
    getIfPresent(`datasets/${targetOf(job)}`),
    methodTitles(),
  ]);
  if (!report) {
    return [
      notice("info", "The predictions are ready. This job wrote no report."),
      warningNotices(job.warnings),
    ];
  }
  const measured = report.measured ?? check.measured;
  return [
    verdictCard(report, measured, job),
    warningNotices(job.warnings),
    await comparisonCard(report),
    driftCard(report),
    unknownCard(report, target),
    automationCard(report),
    shiftCard(report),
    columns(classMixCard(report), confidenceCard(report)),
    leastSureCard(report, target),
    sourceAccuracyCard(report),
    candidatesCard(report, methodTitle),
    measured && [classScoresCard(measured), mistakesCard(measured)],
  ];
}
