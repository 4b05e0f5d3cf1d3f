// Lists that the service hands out a page at a time.

import { get, getPage } from "../api.js";
import { html } from "../dom.js";
import { poll } from "../polling.js";
import { actionButton } from "./actions.js";
import { table, tableRow } from "./layout.js";

const ROWS_PER_PAGE = 100;
const REFRESH_MILLISECONDS = 2000;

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

/** A table of records that keeps itself up to date until `signal` fires. */
export async function listing({ path, headings, cells, empty, signal }) {
  const records = table(headings, []);
  const [body] = records.tBodies;
  const more = actionButton("Show more", () => refresh(++pagesShown));
  const list = html.div({ class: "card stack" }, records, more);
  let pagesShown = 1;
  let rows = new Map();

  /** A row whose record has not changed stays in place, and keeps the focus if it has it. */
  function draw(items) {
    const rowOf = (item, key) => [key, rows.get(key) ?? tableRow(headings, cells(item))];
    const next = new Map(items.map((item) => rowOf(item, JSON.stringify(item))));
    for (const [key, row] of rows) if (!next.has(key)) row.remove();
    [...next.values()].forEach((row, place) => {
      if (body.rows[place] !== row) body.insertBefore(row, body.rows[place] ?? null);
    });
    rows = next;
  }

  async function refresh(pages) {
    const address = `${path}?limit=${ROWS_PER_PAGE}`;
    let page = await get(address);
    const { items } = page;
    for (let read = 1; read < pages && page.next !== null; read++) {
      page = await getPage(address, page.next);
      items.push(...page.items);
    }
    if (pages < pagesShown) return;
    draw(items);
    more.hidden = page.next === null;
    list.hidden = items.length === 0;
    empty.hidden = !list.hidden;
  }

  await refresh(pagesShown);
  return [poll(signal, REFRESH_MILLISECONDS, () => refresh(pagesShown)), list, empty];
}
