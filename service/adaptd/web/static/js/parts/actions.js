// Buttons and forms that call the service: busy while they wait, and never silent on failure.

import { getBlob, remove } from "../api.js";
import { fill, html } from "../dom.js";
import { showDialog } from "./dialog.js";
import { notice } from "./feedback.js";

// A busy control is not disabled, because that would throw away the keyboard's focus.
async function whileBusy(element, action) {
  if (element.ariaBusy) return;
  element.ariaBusy = "true";
  try {
    await action();
  } finally {
    element.ariaBusy = null;
  }
}

export const reportFailure = (error) =>
  showDialog({
    title: "That did not work",
    body: html.p(error.message),
    confirm: "Close",
    dismiss: null,
  });

export function actionButton(label, action, attributes = {}) {
  const onclick = () => whileBusy(button, action).catch(reportFailure);
  const button = html.button({ type: "button", onclick, ...attributes }, label);
  return button;
}

/** A form that shows why `action` failed below its controls. */
export function actionForm(action, ...controls) {
  const failure = html.div();
  const onsubmit = (event) => {
    event.preventDefault();
    fill(failure);
    whileBusy(form, action).catch((error) => {
      fill(failure, notice("error", error.message)).scrollIntoView({ block: "nearest" });
    });
  };
  const form = html.form({ class: "stack", onsubmit }, controls, failure);
  return form;
}

/** A plain link could not carry the API key. */
export const downloadButton = (label, path, fileName, attributes) =>
  actionButton(
    label,
    async () => {
      const href = URL.createObjectURL(await getBlob(path));
      html.a({ href, download: fileName }).click();
      URL.revokeObjectURL(href);
    },
    attributes,
  );

export function deleteButton({ path, name, consequence, onDeleted }) {
  async function confirmAndDelete() {
    const confirmed = await showDialog({
      title: `Delete ${name}?`,
      body: html.p(consequence, " This cannot be undone."),
      confirm: "Delete",
      tone: "danger",
    });
    if (!confirmed) return;
    await remove(path);
    onDeleted();
  }
  return actionButton("Delete", confirmAndDelete, {
    class: "quiet",
    "aria-label": `Delete ${name}`,
  });
}
