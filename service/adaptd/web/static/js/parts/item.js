// One image or text of a dataset.

import { get, getBlob } from "../api.js";
import { html } from "../dom.js";
import { showDialog } from "./dialog.js";
import { whenReady } from "./feedback.js";
import { badge } from "./layout.js";

const { blockquote, button, div, figcaption, figure, img, span } = html;

export const unknownBadge = () => badge("Unknown", "warning");

export function blobImage(blob, alt) {
  const src = URL.createObjectURL(blob);
  const release = () => URL.revokeObjectURL(src);
  return img({ src, alt, onload: release, onerror: release });
}

const pathOf = (dataset, item) => `datasets/${dataset.id}/items/${item.index}`;
const quote = (text) => blockquote({ dir: "auto" }, text);

async function excerpt(dataset, item) {
  const path = pathOf(dataset, item);
  if (item.usable === false) return span({ class: "hint" }, "Nothing readable");
  if (dataset.modality === "image") return blobImage(await getBlob(`${path}/thumbnail`), item.id);
  return quote(("text" in item ? item : await get(path)).text);
}

/** Resolves to the image, or to the text from start to end. */
export async function wholeItem(dataset, item) {
  if (dataset.modality === "image" || item.truncated === false) return excerpt(dataset, item);
  return quote(await (await getBlob(`${pathOf(dataset, item)}/text`)).text());
}

const showWhole = (dataset, item) =>
  showDialog({
    title: `Item ${item.id}`,
    body: div({ class: "whole-item", tabindex: 0 }, whenReady(wholeItem(dataset, item))),
    confirm: "Close",
    dismiss: null,
  });

/** `dataset` is null once it has been deleted; the item's id then stands in for it. */
function itemContent(dataset, item) {
  const frame = div({ class: "item-content" });
  const showId = () => frame.append(span({ class: "hint" }, item.id));
  const opener = () =>
    button({
      type: "button",
      "aria-label": `Open item ${item.id}`,
      onclick: () => showWhole(dataset, item),
    });
  if (dataset) excerpt(dataset, item).then((content) => frame.append(content, opener()), showId);
  else showId();
  return frame;
}

export const itemFigure = (dataset, item, caption) =>
  figure(
    { class: "item", title: item.id },
    itemContent(dataset, item),
    caption && figcaption(caption),
  );

export const gallery = (dataset, figures) =>
  div({ class: `gallery ${dataset?.modality ?? "text"}` }, figures);
