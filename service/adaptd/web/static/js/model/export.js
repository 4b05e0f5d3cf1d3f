import { actionButton } from "../parts/actions.js";
import { download } from "../parts/download.js";
import { announce } from "../parts/tray.js";

const LABELS = { bundle: "Download model", onnx: "Download as ONNX" };
const NOTICE_MILLISECONDS = 15_000;

export const exportButton = ({ id }, format) =>
  actionButton(LABELS[format], async () => {
    await download(`models/${id}/export?format=${format}`);
    const message = announce("info", "The download starts once the model is packed.");
    setTimeout(() => message.remove(), NOTICE_MILLISECONDS);
  });
