// What both kinds of job leave behind.

import { get } from "../api.js";

export const targetOf = ({ kind, request }) =>
  kind === "adapt" ? request.target : request.dataset;

/** Null for a bulk prediction that wrote none. */
export const reportOf = (job) =>
  get(`jobs/${job.id}/report`).catch((error) =>
    error.code === "no_report" ? null : Promise.reject(error),
  );
