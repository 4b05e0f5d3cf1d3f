import { upload } from "../api.js";

/** A folder's own name, or the first file's. */
const datasetName = (files) => files[0].path.split("/")[0];

export function sendDataset(files, columns, onProgress, signal) {
  const form = new FormData();
  form.append("name", datasetName(files));
  for (const [role, name] of Object.entries(columns)) form.append(`${role}_column`, name);
  for (const { path, file } of files) form.append("file", file, path);
  return upload("datasets", form, onProgress, signal);
}
