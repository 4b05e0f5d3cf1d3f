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

export function dropZone({ title, hint, onFiles }) {
  const zone = div(
    {
      class: "drop-zone",
      ondragover: () => zone.classList.add("receiving"),
      ondragleave: () => zone.classList.remove("receiving"),
      ondrop: (event) => {
        zone.classList.remove("receiving");
        droppedFiles(event.dataTransfer).then(inPathOrder).then(onFiles, reportFailure);
      },
    },
    p(strong(title)),
    p({ class: "hint" }, hint),
    div(
      { class: "row" },
      fileButton("Choose files", { multiple: true }, onFiles),
      fileButton("Choose a folder", { webkitdirectory: true }, onFiles),
    ),
  );
  return zone;
}
