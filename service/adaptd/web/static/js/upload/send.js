import { upload } from "../api.js";

export function sendDataset(files, columns, onProgress, signal) {
  const [name] = files[0].path.split("/");
  // One folder names the dataset and is no part of its items' ids, as on the command line.
  const isOneFolder = files.every(({ path }) => path.startsWith(`${name}/`));
  const start = isOneFolder ? name.length + 1 : 0;
  const form = new FormData();
  form.append("name", name);
  for (const [role, name] of Object.entries(columns)) form.append(`${role}_column`, name);
  for (const { path, file } of files) form.append("file", file, path.slice(start));
  return upload("datasets", form, onProgress, signal);
}
