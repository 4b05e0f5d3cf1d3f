// The service's estimate follows the pace of the moment. This makes a steady countdown of it.

import { duration } from "../format.js";

const SETTLING_SECONDS = 4;
const TOLERANCE = 0.25;

/**
 * Returns a function of the latest estimate, or null, and the time, both in seconds. It gives the
 * `seconds` left and their `text`, each null while unknown.
 */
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
    if (promised === null) return { seconds: null, text: null };
    const seconds = promised - now;
    if (seconds <= 0) return { seconds: null, text: "taking longer than expected" };
    const apology = isLate ? ", longer than first thought" : "";
    return { seconds, text: `about ${duration(seconds)} left${apology}` };
  };
}
