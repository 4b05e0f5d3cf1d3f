import { html } from "../dom.js";

let fieldsMade = 0;

/** The service's descriptions put names between backticks. */
export const withCode = (text) =>
  text.split("`").map((part, place) => (place % 2 === 1 ? html.code(part) : part));

/** A form control with its label and an optional hint. */
export function field(label, control, hint) {
  control.id = `field-${++fieldsMade}`;
  const hintId = `${control.id}-hint`;
  if (hint) control.setAttribute("aria-describedby", hintId);
  return html.div(
    { class: "field" },
    html.label({ for: control.id }, label),
    control,
    hint && html.p({ class: "hint", id: hintId }, withCode(hint)),
  );
}

/** A drop-down list of `[value, text]` pairs. */
export const choice = (pairs, attributes = {}, chosen = undefined) =>
  html.select(
    attributes,
    pairs.map(([value, text]) => html.option({ value, selected: value === chosen }, text)),
  );
