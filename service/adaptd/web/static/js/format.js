// Numbers, times and identifiers as people read them.

/** Whole percent, except that "nearly all" and "hardly any" never pass for all and none. */
export function percent(fraction) {
  if (fraction > 0 && fraction < 0.005) return "<1%";
  if (fraction >= 0.995 && fraction < 1) return `${Math.floor(1000 * fraction) / 10}%`;
  return `${Math.round(100 * fraction)}%`;
}

export const likelyRange = ({ low, high }) => `likely ${percent(low)} to ${percent(high)}`;

export const cssPercent = (fraction) => `${100 * fraction}%`;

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
export const nameOf = (record) =>
  record.name ??
  record.request?.name ??
  `${words(record.id.split("_")[0])} of ${moment(record.created_at)}`;

export const LONGEST_NAME = 200;

/** Any text as a name that the service accepts. */
export const asName = (text) =>
  text.replace(/\s+/g, " ").trim().slice(0, LONGEST_NAME).toWellFormed();
