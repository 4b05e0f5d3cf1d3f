// Numbers, times and identifiers as people read them.

export const percent = (fraction, digits = 0) => `${(100 * fraction).toFixed(digits)}%`;

export const number = (value) => value.toLocaleString("en");

export const count = (amount, singular, plural = `${singular}s`) =>
  `${number(amount)} ${amount === 1 ? singular : plural}`;

export const shortNumber = (value) => value.toLocaleString("en", { maximumSignificantDigits: 3 });

export function duration(seconds) {
  if (seconds < 90) return count(Math.max(1, Math.round(seconds)), "second");
  if (seconds < 90 * 60) return count(Math.round(seconds / 60), "minute");
  return `${(seconds / 3600).toFixed(1)} hours`;
}

export const moment = (timestamp) =>
  new Date(timestamp).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

/** "learning_rate" becomes "Learning rate". */
export const words = (identifier) =>
  identifier.charAt(0).toUpperCase() + identifier.slice(1).replaceAll("_", " ");

/** What to call a dataset, job or model, whose name is optional. */
export const nameOf = (record) => record.name ?? record.request?.name ?? record.id;
