import { badge } from "../parts/layout.js";

const STATUSES = {
  queued: ["Queued", ""],
  running: ["Running", "info"],
  succeeded: ["Done", "good"],
  failed: ["Failed", "error"],
  cancelled: ["Cancelled", ""],
};

export const statusBadge = (job) => badge(...STATUSES[job.status]);

export const isLive = (job) => job.status === "queued" || job.status === "running";
