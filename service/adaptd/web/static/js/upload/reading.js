// How a table is read: its columns, its sheet and its encoding, each picked from a list.

import { html } from "../dom.js";
import { recallReading } from "../draft.js";
import { choice, field } from "../parts/field.js";
import { fieldTitle } from "../wording.js";
import { fileButton } from "./drop-zone.js";

const { button, div, form, p } = html;

const AUTOMATIC = ["", "Automatic"];
const NONE = ["none", "None"];
const FOLDERS = ["folders", "The names of the folders"];
const EXACT_LABELS = ["true", "Keep “A” and “a” apart"];
const FIRST_POSITIONS = ["1", "2", "3", "4", "5"];
const ENCODINGS = [
  ["utf-8", "UTF-8"],
  ["utf-16", "UTF-16"],
  ["cp1252", "Western European"],
  ["cp1250", "Central European"],
  ["cp1251", "Cyrillic"],
  ["cp1253", "Greek"],
  ["cp1254", "Turkish"],
  ["cp1255", "Hebrew"],
  ["cp1256", "Arabic"],
  ["cp874", "Thai"],
  ["cp932", "Japanese"],
  ["cp949", "Korean"],
  ["gb18030", "Chinese, simplified"],
  ["big5", "Chinese, traditional"],
  ["mac-roman", "Western European, old Mac"],
];

export const tableOf = (dataset) => ({
  // A dataset stored by an older adaptd knows only the columns that were read.
  columns: [
    ...new Set([...dataset.available_columns, ...Object.values(dataset.columns ?? {})]),
  ].filter(Boolean),
  sheets: dataset.sheets,
  hasText: dataset.modality === "text",
  hasFolders: dataset.modality === "image",
  hasEncoding: dataset.encoding !== null,
  hasLabels: dataset.labeled,
});

/** The options that read a dataset as it was read. */
export const readingOf = ({ id, columns, sheet }) => ({
  sheet,
  text_column: columns?.text,
  label_column: columns?.label,
  id_column: columns?.file ?? columns?.id,
  ...recallReading(id),
});

/** What a refusal tells of the table, or null if reading it another way cannot help. */
export function refusedTable({ field: culprit = null, detail = "" }) {
  // The service quotes the names that it lists, as Python does.
  const listedAfter = (lead) => {
    const [, list = ""] = detail.match(`${lead} ((?:(['"]).*?\\2(?:, )?)+)`) ?? [];
    return [...list.matchAll(/(['"])(.*?)\1(?:, |$)/g)].map((match) => match[2]);
  };
  const named = listedAfter("(?:Its columns are|or the column)");
  const table = {
    columns: named.length === 0 && culprit?.endsWith("_column") ? FIRST_POSITIONS : named,
    sheets: listedAfter("with data are"),
    hasText: true,
    hasFolders: /\bfolders\b/.test(detail),
    hasEncoding: culprit === "encoding",
  };
  return table.hasEncoding || table.columns.length + table.sheets.length > 0 ? table : null;
}

/**
 * `onChosen(reading, files)` gets the options that are not automatic. The service keeps no copy
 * of an upload, so without `files` the form asks for them again.
 */
export function readingForm({ table, reading, files, onChosen }) {
  const pairs = (names) => names.map((name) => [name, name]);
  const columns = table.columns.length > 0 && pairs(table.columns);
  const lists = {
    sheet: table.sheets.length > 1 && pairs(table.sheets),
    text_column: table.hasText && columns,
    label_column: columns && [...columns, ...(table.hasFolders ? [FOLDERS] : []), NONE],
    id_column: columns && [...columns, NONE],
    encoding: table.hasEncoding && ENCODINGS,
    exact_labels: table.hasLabels && [EXACT_LABELS],
  };
  const controls = Object.entries(lists)
    .filter(([, options]) => options)
    .map(([name, options]) => choice([AUTOMATIC, ...options], { name }, reading[name]));

  function onchange({ target }) {
    // Another sheet or encoding has columns of other names.
    if (!["sheet", "encoding"].includes(target.name)) return;
    for (const control of controls) if (control.name.endsWith("_column")) control.value = "";
  }

  function read(chosenFiles) {
    const options = { ...reading, ...Object.fromEntries(new FormData(element)) };
    onChosen(Object.fromEntries(Object.entries(options).filter(([, value]) => value)), chosenFiles);
  }

  const element = form(
    { class: "stack", onchange },
    div(
      { class: "fields compact" },
      controls.map((control) => field(fieldTitle(control.name), control)),
    ),
    files
      ? button({ type: "button", onclick: () => read(files) }, "Read it this way")
      : [
          p({ class: "hint" }, "To read it this way, choose the same upload once more."),
          div(
            { class: "row" },
            fileButton("Choose the files again", { multiple: true }, read),
            fileButton("Choose the folder again", { webkitdirectory: true }, read),
          ),
        ],
  );
  return element;
}
