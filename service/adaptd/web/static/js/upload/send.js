import { upload } from "../api.js";
import { rememberReading } from "../draft.js";
import { startTransfer } from "./transfer.js";

/** Starts to upload a dataset. `reading` has the service's options for how to read it. */
export function sendDataset(files, reading) {
  const [name] = files[0].path.split("/");
  // One folder names the dataset and is no part of its items' ids, as on the command line.
  const isOneFolder = files.every(({ path }) => path.startsWith(`${name}/`));
  const start = isOneFolder ? name.length + 1 : 0;
  const form = new FormData();
  form.append("name", name);
  for (const option of Object.entries(reading)) form.append(...option);
  for (const { path, file } of files) form.append("file", file, path.slice(start));
  async function send(onProgress, signal) {
    const dataset = await upload("datasets", form, onProgress, signal);
    rememberReading(dataset.id, reading);
    return dataset;
  }
  return startTransfer({ name, section: "datasets", send });
}
