import { html } from "../dom.js";

const { button, dialog, div, form, h2 } = html;

/** Open a modal dialog. Resolves to whether the user confirmed it. */
export function showDialog({ title, body, confirm, dismiss = "Cancel", tone = "primary" }) {
  const element = dialog(
    { "aria-label": title },
    form(
      { method: "dialog", class: "stack" },
      h2(title),
      body,
      div(
        { class: "row end" },
        dismiss && button({ type: "button", onclick: () => element.close() }, dismiss),
        button({ class: tone, value: "confirmed" }, confirm),
      ),
    ),
  );
  document.body.append(element);
  element.showModal();
  return new Promise((resolve) => {
    element.addEventListener("close", () => {
      element.remove();
      resolve(element.returnValue === "confirmed");
    });
  });
}
