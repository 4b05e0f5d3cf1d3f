// Trying a model on a new image or text.

import { post } from "../api.js";
import { barChart } from "../charts/bars.js";
import { fill, html } from "../dom.js";
import { number, percent } from "../format.js";
import { actionForm } from "../parts/actions.js";
import { notice, whenReady } from "../parts/feedback.js";
import { field } from "../parts/field.js";
import { blobImage, unknownBadge } from "../parts/item.js";
import { card } from "../parts/layout.js";
import { dropZone } from "../upload/drop-zone.js";

const { a, button, div, p, span, strong, textarea } = html;

const CLASSES_SHOWN = 4;
const MOST_IMAGES = 16;
const SYSTEM_FILE = /(^|\/)(\.|__MACOSX\/|Thumbs\.db$|desktop\.ini$)/i;

function predictionRow({ label, confidence, unknown, probabilities }, picture) {
  const rows = Object.entries(probabilities)
    .sort(([, x], [, y]) => y - x)
    .slice(0, CLASSES_SHOWN)
    .map(([name, value]) => ({
      label: name,
      bars: [{ value, text: percent(value), tone: name === label ? "target" : "neutral" }],
    }));
  return div(
    { class: "prediction" },
    picture,
    div(
      { class: "stack" },
      p(strong({ class: "stage" }, label), span({ class: "hint" }, ` ${percent(confidence)} sure`)),
      unknown && p(unknownBadge(), span({ class: "hint" }, " It more likely belongs to no class.")),
      barChart(rows, { full: 1 }),
    ),
  );
}

function textInput(model, results) {
  const text = textarea({ name: "texts", rows: 4, required: true, dir: "auto" });
  async function predict() {
    fill(results);
    const { predictions } = await post("predict", { model: model.id, texts: [text.value] });
    fill(results, predictionRow(predictions[0]));
  }
  return actionForm(predict, field("Text", text), button({ class: "primary" }, "Predict"));
}

function imageInput(model, results) {
  /** One request each, so that a file that is no image spoils only its own row. */
  async function predictOne({ path, file }) {
    const form = new FormData();
    form.append("model", model.id);
    form.append("file", file, path);
    try {
      const { predictions } = await post("predict", form);
      return predictionRow(predictions[0], blobImage(file, path));
    } catch (error) {
      if (![413, 422].includes(error.status)) throw error;
      return div(notice("warning", error.message));
    }
  }

  async function predict(files) {
    const visible = files.filter(({ path }) => !SYSTEM_FILE.test(path));
    if (visible.length === 0) return notice("error", "There are no images in that.");
    const rows = [];
    for (const file of visible.slice(0, MOST_IMAGES)) rows.push(await predictOne(file));
    const tooMany = `These are the first ${MOST_IMAGES} of ${number(visible.length)} files. For all of them, label a whole dataset.`;
    return div(
      { class: "stack" },
      visible.length > MOST_IMAGES && notice("info", tooMany),
      div({ class: "columns" }, rows),
    );
  }
  return dropZone({
    title: "Drop images here",
    hint: "They are classified, and not kept.",
    onFiles: (files) => fill(results, whenReady(predict(files))),
  });
}

export function predictCard(model, { linksToModel = true } = {}) {
  const results = div({ role: "status" });
  const input = model.modality === "image" ? imageInput : textInput;
  return card(
    "Try the model",
    [
      `Give it ${model.modality === "image" ? "an image" : "a text"} that it has never seen. `,
      linksToModel &&
        a({ href: `#/models/${model.id}` }, "Use it from code or on a whole dataset."),
    ],
    input(model, results),
    results,
  );
}
