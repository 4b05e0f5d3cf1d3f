// Buttons and forms that call the service: busy while they wait, and never silent on failure.

import { patch, remove } from "../api.js";
import { fill, html } from "../dom.js";
import { asName, LONGEST_NAME } from "../format.js";
import { show } from "../navigation.js";
import { showDialog } from "./dialog.js";
import { checkFields, clearFaults, markFault } from "./faults.js";
import { notice } from "./feedback.js";
import { field } from "./field.js";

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

/** The second click of a double click would land on whatever the first one brought up. */
export const onSingleClick = (action) => (event) => event.detail > 1 || action();

export function actionButton(label, action, attributes = {}) {
  const onclick = onSingleClick(() => whileBusy(button, action).catch(reportFailure));
  const button = html.button({ type: "button", onclick, ...attributes }, label);
  return button;
}

/** A form that shows why `action` failed at the field at fault, or else below its controls. */
export function actionForm(action, ...controls) {
  const failure = html.div();
  const checkAndAct = () => {
    checkFields(form);
    return action();
  };
  const onsubmit = (event) => {
    event.preventDefault();
    fill(failure);
    clearFaults(form);
    whileBusy(form, checkAndAct).catch((error) => {
      if (markFault(form, error)) return;
      fill(failure, notice("error", error.message)).scrollIntoView({ block: "nearest" });
    });
  };
  const form = html.form({ class: "stack", novalidate: true, onsubmit }, controls, failure);
  return form;
}

export function renameButton(path, name) {
  async function askAndRename() {
    const input = html.input({
      value: name,
      required: true,
      pattern: ".*\\S.*",
      maxlength: LONGEST_NAME,
    });
    if (!(await showDialog({ title: "Rename", body: field("Name", input), confirm: "Rename" })))
      return;
    await patch(path, { name: asName(input.value) });
    show();
  }
  return actionButton("Rename", askAndRename, { class: "quiet" });
}

export function deleteButton({ path, name, consequence, onDeleted, verb = "Delete" }) {
  async function confirmAndDelete() {
    const confirmed = await showDialog({
      title: `${verb} ${name}?`,
      body: html.p(consequence, " This cannot be undone."),
      confirm: verb,
      tone: "danger",
    });
    if (!confirmed) return;
    await remove(path);
    await onDeleted();
  }
  return actionButton(verb, confirmAndDelete, {
    class: "quiet",
    "aria-label": `${verb} ${name}`,
  });
}
