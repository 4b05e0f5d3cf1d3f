// The datasets chosen for the next job. They outlast a reload or a look at another page.

import { getIfPresent } from "./api.js";

const storageName = (role) => `adaptd.${role}`;

export function remember(role, datasetId) {
  if (datasetId) sessionStorage.setItem(storageName(role), datasetId);
  else sessionStorage.removeItem(storageName(role));
}

export async function recall(role) {
  const id = sessionStorage.getItem(storageName(role));
  return id && getIfPresent(`datasets/${id}`);
}
