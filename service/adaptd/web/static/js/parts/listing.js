// Lists that the service hands out a page at a time.

import { get, getPage } from "../api.js";
import { html } from "../dom.js";
import { actionButton } from "./actions.js";
import { table, tableRow } from "./layout.js";

/** A button that passes each following page's items to `append`, and leaves after the last. */
export function moreButton(path, firstPage, append) {
  let cursor = firstPage.next;
  const button = actionButton("Show more", async () => {
    const page = await getPage(path, cursor);
    append(page.items);
    cursor = page.next;
    if (cursor === null) button.remove();
  });
  return cursor !== null && button;
}

export async function listing({ path, headings, cells, empty }) {
  const page = await get(path);
  if (page.items.length === 0) return empty;
  const records = table(headings, page.items.map(cells));
  const append = (items) =>
    records.tBodies[0].append(...items.map((item) => tableRow(headings, cells(item))));
  return html.div({ class: "card stack" }, records, moreButton(path, page, append));
}
