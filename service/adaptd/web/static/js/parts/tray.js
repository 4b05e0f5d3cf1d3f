// A corner of the window for what must stay in sight when the user moves to another page.

import { html } from "../dom.js";
import { notice } from "./feedback.js";

export const tray = document.querySelector(".tray");

/** Shows a notice until it is dismissed. Returns its element. */
export function announce(tone, ...content) {
  const dismiss = html.button({ class: "quiet", onclick: () => message.remove() }, "Dismiss");
  const message = notice(tone, html.div({ class: "with-button" }, html.p(content), dismiss));
  tray.append(message);
  return message;
}
