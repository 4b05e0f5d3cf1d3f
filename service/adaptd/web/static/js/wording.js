// The service writes for programmers. This puts its messages in the words that the page uses.

import { words } from "./format.js";

const FIELD_TITLES = {
  trainable_blocks: "Blocks to train",
  text_column: "Text column",
  label_column: "Label column",
  id_column: "Id column",
  exact_labels: "Case of labels",
  new_classes: "New classes",
};

const REWORDINGS = [
  [
    /^The zip has no .* Export the model with .*/,
    "This zip cannot be imported. Use the one that “Download model” gives, not the ONNX one.",
  ],
  [/ Its columns are .* Set \w+ to a column's name or position.*/, " Choose one."],
  [/(?<=\. )(GET|POST|PUT|With curl|See \/docs|Use the ids from GET)\b.*$/, ""],
  [/\bthe items of GET \S+/, "some of its items"],
  [/\bPost a job\b/, "Set up a new job"],
  [/\bpost the job again\b/, "start the job again"],
  [/\btry the method auto\b/, "try the method “Automatic”"],
  [/\b(Input|String) should\b/g, "This must"],
  [/\bValue error, /g, ""],
];

// What stands in single quotes is the user's own, and stays as it is.
const FIELD_NAMES = new RegExp(
  `(?<!\\w)'[^']*'|\`?\\b(params\\.\\w+|${Object.keys(FIELD_TITLES).join("|")})\\b\`?`,
  "g",
);

export const fieldTitle = (name) => FIELD_TITLES[name] ?? words(name.replace("params.", ""));

export const inPageWords = (message) =>
  REWORDINGS.reduce((text, rewording) => text.replace(...rewording), message)
    .replace(FIELD_NAMES, (found, name) => (name ? `“${fieldTitle(name)}”` : found))
    .trim();

/** A problem's detail, less the name of its field where it starts with that. */
export function problemInPageWords({ detail, field }) {
  const rest = field && detail.startsWith(`${field}: `) && detail.slice(field.length + 2);
  return inPageWords(rest ? rest.replace(/^[a-z]+ /, words) : detail);
}
