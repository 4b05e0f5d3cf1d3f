import { html } from "../dom.js";

/** A key to `[tone, text]` pairs. */
export const legend = (entries) =>
  html.ul(
    { class: "legend" },
    entries.map(([tone, text]) => html.li({ class: tone }, text)),
  );
