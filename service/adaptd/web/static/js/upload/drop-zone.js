import { html } from "../dom.js";
import { reportFailure } from "../parts/actions.js";
import { droppedFiles, inPathOrder, pickedFiles } from "./files.js";

const { button, div, input, p, strong } = html;

/** A button that opens the browser's file chooser, which `attributes` configure. */
export function fileButton(label, attributes, onFiles) {
  const chooser = input({ type: "file", hidden: true, ...attributes });
  chooser.onchange = () => {
    const files = pickedFiles(chooser);
    // Otherwise choosing the same file again would go unnoticed.
    chooser.value = "";
    onFiles(inPathOrder(files));
  };
  return [button({ type: "button", onclick: () => chooser.click() }, label), chooser];
}

/** Lets `element` take dropped files, except those that an element inside it takes. */
export function takeDrops(element, onFiles) {
  element.ondragover = () => element.classList.add("receiving");
  element.ondragleave = () => element.classList.remove("receiving");
  element.ondrop = (event) => {
    element.classList.remove("receiving");
    if (event.defaultPrevented || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    droppedFiles(event.dataTransfer).then(inPathOrder).then(onFiles, reportFailure);
  };
  return element;
}

export function dropZone({ title, hint, onFiles }) {
  const zone = div(
    { class: "drop-zone" },
    p(strong(title)),
    p({ class: "hint" }, hint),
    div(
      { class: "row" },
      fileButton("Choose files", { multiple: true }, onFiles),
      fileButton("Choose a folder", { webkitdirectory: true }, onFiles),
    ),
  );
  return takeDrops(zone, onFiles);
}
