import { downloadButton } from "../parts/actions.js";

const LABELS = { bundle: "Download model", onnx: "Download as ONNX" };

export const exportButton = ({ id }, format) =>
  downloadButton(LABELS[format], `models/${id}/export?format=${format}`, `${id}-${format}.zip`);
