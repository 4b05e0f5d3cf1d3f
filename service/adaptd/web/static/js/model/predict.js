// Trying a model on a new image or text.

import { post } from "../api.js";
import { barChart } from "../charts/bars.js";
import { fill, html } from "../dom.js";
import { percent } from "../format.js";
import { actionForm } from "../parts/actions.js";
import { notice, whenReady } from "../parts/feedback.js";
import { field } from "../parts/field.js";
import { blobImage } from "../parts/item.js";
import { card } from "../parts/layout.js";
import { dropZone } from "../upload/drop-zone.js";

const { a, button, div, p, span, strong, textarea } = html;

const CLASSES_SHOWN = 4;
const MOST_IMAGES = 16;

function predictionRow({ label, confidence, probabilities }, picture) {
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
      barChart(rows, { full: 1 }),
    ),
  );
}

function textInput(model, results) {
  const text = textarea({ rows: 4, required: true, dir: "auto" });
  async function predict() {
    fill(results);
    const { predictions } = await post("predict", { model: model.id, texts: [text.value] });
    fill(results, predictionRow(predictions[0]));
  }
  return actionForm(predict, field("Text", text), button({ class: "primary" }, "Predict"));
}

function imageInput(model, results) {
  async function predict(files) {
    if (files.length > MOST_IMAGES) {
      return notice("error", `Try up to ${MOST_IMAGES} images here, or label a whole dataset.`);
    }
    const form = new FormData();
    form.append("model", model.id);
    for (const { path, file } of files) form.append("file", file, path);
    const { predictions } = await post("predict", form);
    const picture = (place) => blobImage(files[place].file, files[place].path);
    return div(
      { class: "columns" },
      predictions.map((prediction, place) => predictionRow(prediction, picture(place))),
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
