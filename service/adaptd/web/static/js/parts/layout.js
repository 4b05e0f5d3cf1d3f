// The frames that every page is built from.

import { html } from "../dom.js";

const { div, h1, h2, header, p, section, tbody, td, th, thead, tr } = html;

export const pageHeader = (title, subtitle, ...actions) =>
  header(
    { class: "page-header" },
    div(h1(title), p({ class: "subtitle" }, subtitle)),
    div({ class: "row" }, actions),
  );

export const card = (title, explanation, ...content) =>
  section(
    { class: "card stack", "aria-label": title },
    header(h2(title), explanation && p({ class: "hint" }, explanation)),
    content,
  );

/** Each cell repeats its heading, which a narrow screen shows in place of the top row. */
export const tableRow = (headings, cells) =>
  tr(cells.map((cell, column) => td({ "data-heading": headings[column] }, cell)));

export const table = (headings, rows) =>
  html.table(
    { class: "records" },
    thead(tr(headings.map((heading) => (heading ? th({ scope: "col" }, heading) : td())))),
    tbody(rows.map((cells) => tableRow(headings, cells))),
  );

/** A list of `[term, value]` pairs. */
export const facts = (pairs) =>
  html.dl(
    { class: "facts" },
    pairs.map(([term, value]) => div(html.dt(term), html.dd(value))),
  );

export const badge = (text, tone = "") => html.span({ class: `badge ${tone}` }, text);
