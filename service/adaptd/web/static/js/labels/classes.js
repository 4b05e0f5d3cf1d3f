// The answers that an item can get, beyond the model's own classes.

import { html } from "../dom.js";
import { asName, LONGEST_NAME } from "../format.js";
import { showDialog } from "../parts/dialog.js";
import { field } from "../parts/field.js";

export const NO_CLASS = "(none of these)";

/** Resolves to the name of a class, which is one of `classes` if it differs only in case, or null. */
export async function askForNewClass(classes) {
  const input = html.input({ required: true, pattern: ".*\\S.*", maxlength: LONGEST_NAME });
  const hint = "The next refined model learns it. Give it several items, spelled as here.";
  const body = field("Name of the class", input, hint);
  if (!(await showDialog({ title: "Add a class", body, confirm: "Add and use it" }))) return null;
  const name = asName(input.value);
  return classes.find((known) => known.toLowerCase() === name.toLowerCase()) ?? name;
}
