import { getHeader } from "../api.js";
import { html } from "../dom.js";
import { count } from "../format.js";
import { actionButton } from "./actions.js";
import { showDialog } from "./dialog.js";
import { download } from "./download.js";

async function chooseGuard(guardedCells) {
  const option = (title, explanation, checked) => {
    const input = html.input({ type: "radio", name: "guard", checked });
    return html.label({ class: "option" }, input, html.span(html.strong(title), explanation));
  };
  const guarded = option("For a spreadsheet", " They get a leading ' and stay text.", true);
  const exact = option("Exact", " They stay as they are, to join by id in a program.");
  const confirmed = await showDialog({
    title: `${count(guardedCells, "cell")} could run as a formula`,
    body: [html.p("Some cells start with a sign such as =, - or @."), guarded, exact],
    confirm: "Download",
  });
  return confirmed && (exact.control.checked ? "exact" : "guarded");
}

/** Downloads a CSV file, and asks first if the guard for spreadsheets would change it. */
export function csvButton(label, path, attributes) {
  async function start() {
    const address = `${path}${path.includes("?") ? "&" : "?"}format=csv`;
    const guardedCells = Number(await getHeader(address, "X-Adaptd-Guarded-Cells"));
    const form = guardedCells > 0 ? await chooseGuard(guardedCells) : "guarded";
    if (form) await download(form === "exact" ? `${address}&exact=true` : address);
  }
  return actionButton(label, start, attributes);
}
