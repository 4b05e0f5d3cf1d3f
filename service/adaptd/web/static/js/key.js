// The API key: asked for when the service wants one, and kept for this tab only.

import { html } from "./dom.js";
import { showDialog } from "./parts/dialog.js";
import { field } from "./parts/field.js";
import { notice } from "./parts/feedback.js";

const STORAGE_NAME = "adaptd.key";

let openPrompt = null;

export function keyHeader() {
  const key = sessionStorage.getItem(STORAGE_NAME);
  return key ? { Authorization: `Bearer ${key}` } : {};
}

/** Resolves once there is another key to try. Requests refused together share one prompt. */
export async function askForKey(refusedHeader) {
  if (refusedHeader.Authorization !== keyHeader().Authorization) return;
  openPrompt ??= promptForKey(Boolean(refusedHeader.Authorization)).finally(() => {
    openPrompt = null;
  });
  await openPrompt;
}

async function promptForKey(lastKeyWasWrong) {
  // A header can hold printable ASCII only.
  const input = html.input({ type: "password", required: true, pattern: "[ -~]+" });
  const confirmed = await showDialog({
    title: "This service needs a key",
    body: [
      lastKeyWasWrong && notice("error", "That key was not accepted."),
      field("API key", input, "Whoever runs this service set it as ADAPTD_API_KEY."),
    ],
    confirm: "Unlock",
  });
  if (!confirmed) throw new Error("This service needs its API key.");
  sessionStorage.setItem(STORAGE_NAME, input.value.trim());
}
