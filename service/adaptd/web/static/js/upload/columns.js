import { html } from "../dom.js";
import { field } from "../parts/field.js";

const { button, div, form, input, p } = html;

const COLUMNS = [
  ["text", "Text column"],
  ["label", "Label column"],
  ["id", "Id column"],
];

/** Asks which columns of a table to read. `onNamed` gets those that the user filled in. */
export function columnsForm(current, onNamed) {
  const onsubmit = (event) => {
    event.preventDefault();
    onNamed(Object.fromEntries([...new FormData(event.target)].filter(([, name]) => name)));
  };
  return form(
    { class: "stack", onsubmit },
    div(
      { class: "fields compact" },
      COLUMNS.map(([name, label]) =>
        field(label, input({ name, value: current[name], placeholder: "automatic" })),
      ),
    ),
    p({ class: "hint" }, "Give a name, or a position from 1. For no labels, write “none”."),
    button("Read with these columns"),
  );
}
