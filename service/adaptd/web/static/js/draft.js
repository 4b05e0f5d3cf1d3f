// The datasets and options chosen for the next job. They outlast a reload or a look at another page.

import { getIfPresent } from "./api.js";

const storageName = (part) => `adaptd.${part}`;

/** By role, the upload that will fill it, unless another dataset is chosen first. */
export const awaitedUploads = new Map();

export function remember(role, datasetId) {
  awaitedUploads.delete(role);
  if (datasetId) sessionStorage.setItem(storageName(role), datasetId);
  else sessionStorage.removeItem(storageName(role));
}

export async function recall(role) {
  const id = sessionStorage.getItem(storageName(role));
  return id && getIfPresent(`datasets/${id}`);
}

/** How the user chose to read an upload. A dataset tells only what came of that. */
export function rememberReading(datasetId, reading) {
  if (Object.keys(reading).length === 0) return;
  localStorage.setItem(storageName(`reading.${datasetId}`), JSON.stringify(reading));
}

export const recallReading = (datasetId) =>
  JSON.parse(localStorage.getItem(storageName(`reading.${datasetId}`))) ?? {};

/** Options are kept as typed, by the name of their field. */
export const rememberOptions = (typed) =>
  sessionStorage.setItem(storageName("options"), JSON.stringify(typed));

export const recallOptions = () => JSON.parse(sessionStorage.getItem(storageName("options"))) ?? {};

export const forgetName = () => rememberOptions({ ...recallOptions(), name: "" });

/** Make the draft repeat a job's request. */
export function rememberRequest({ source, target, params, ...options }) {
  const [first, second] = [source].flat();
  remember("source", first);
  remember("target", target);
  const typed = [
    ...Object.entries({ ...options, second_source: second }),
    ...Object.entries(params ?? {}).map(([name, value]) => [`params.${name}`, value]),
  ];
  rememberOptions(Object.fromEntries(typed.map(([name, value]) => [name, String(value ?? "")])));
  // A generated name, "source → target", would be wrong for other datasets.
  if (options.name?.includes(" → ")) forgetName();
}
