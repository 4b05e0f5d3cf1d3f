// The service's estimate follows the pace of the moment. This makes a steady countdown of it.

import { duration } from "../format.js";

const SETTLING_SECONDS = 4;
const TOLERANCE = 0.25;

/** Returns a function from the latest estimate, or null, and the time, in seconds, to words. */
export function countdown() {
  let promised = null; // when the user was told that the job ends
  let candidate = null; // `{ end, since }`: when the estimates have been saying that it ends
  let isLate = false;

  return (estimate, now) => {
    if (estimate !== null) {
      const end = now + estimate;
      const slack = Math.max(SETTLING_SECONDS, TOLERANCE * estimate);
      if (!candidate || Math.abs(end - candidate.end) > slack) candidate = { end, since: now };
      if (now - candidate.since >= SETTLING_SECONDS) {
        const hasSlipped = promised !== null && end > promised + slack;
        isLate ||= hasSlipped;
        promised = hasSlipped ? end : Math.min(promised ?? end, end);
      }
    }
    if (promised === null) return null;
    if (promised <= now) return "taking longer than expected";
    return `about ${duration(promised - now)} left${isLate ? ", longer than first thought" : ""}`;
  };
}
