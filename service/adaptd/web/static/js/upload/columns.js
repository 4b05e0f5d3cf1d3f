import { html } from "../dom.js";
import { field } from "../parts/field.js";

const { button, div, form, input } = html;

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
    button("Read with these columns"),
  );
}
