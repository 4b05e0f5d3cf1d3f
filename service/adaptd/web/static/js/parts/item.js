// One image or text of a dataset.

import { get, getBlob } from "../api.js";
import { html } from "../dom.js";

const { blockquote, div, figcaption, figure, img, span } = html;

export function blobImage(blob, alt) {
  const src = URL.createObjectURL(blob);
  const release = () => URL.revokeObjectURL(src);
  return img({ src, alt, onload: release, onerror: release });
}

async function loadContent(dataset, item) {
  const path = `datasets/${dataset.id}/items/${item.index}`;
  if (item.usable === false) return span({ class: "hint" }, "Nothing readable");
  if (dataset.modality === "image") return blobImage(await getBlob(`${path}/thumbnail`), item.id);
  const { text } = "text" in item ? item : await get(path);
  return blockquote({ dir: "auto" }, text);
}

/** `dataset` is null once it has been deleted; the item's id then stands in for it. */
export function itemContent(dataset, item) {
  const frame = div({ class: "item-content" });
  const showId = () => frame.append(span({ class: "hint" }, item.id));
  if (dataset) loadContent(dataset, item).then((content) => frame.append(content), showId);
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
