import { html } from "../dom.js";

/** A key to entries of `{ text, tone }`, or of `{ text, colour }`. */
export const legend = (entries) =>
  html.ul(
    { class: "legend" },
    entries.map(({ text, tone, colour = "" }) =>
      html.li(html.span({ class: tone, style: { color: colour } }), text),
    ),
  );
