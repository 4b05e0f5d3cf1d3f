// The browser itself fetches a download, so that it goes to disk and never fills the page's memory.

import { ApiError, post } from "../api.js";
import { html } from "../dom.js";
import { reportFailure } from "./actions.js";

/** Resolves once the browser has been asked. A refusal that comes later gets a dialog. */
export async function download(address) {
  const { link } = await post("downloads", { address });
  // A file is saved and loads nothing into the frame, so whatever does load is a refusal.
  const onload = () => {
    const answer = frame.contentDocument;
    if (answer?.URL === "about:blank") return;
    reportFailure(
      answer ? new ApiError(500, answer.querySelector("pre")?.textContent) : new ApiError(0),
    );
    frame.remove();
  };
  const frame = html.iframe({ src: link, hidden: true, onload });
  document.body.append(frame);
}
