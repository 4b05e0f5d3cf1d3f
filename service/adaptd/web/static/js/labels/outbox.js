// Answers on their way to the service. Each is kept in the browser until the service has it, so
// that neither an outage nor a closed tab loses it.

import { put } from "../api.js";
import { count } from "../format.js";
import { warnOnLeaving } from "../leaving.js";
import { announce } from "../parts/tray.js";
import { isOutage } from "../polling.js";

const PREFIX = "adaptd.answer.";
const RETRY_MILLISECONDS = 2000;

let lastSend = Promise.resolve();
let retry = null;
let warning = null;

const unsent = () =>
  Object.entries(localStorage)
    .filter(([key]) => key.startsWith(PREFIX))
    .map(([key, stored]) => ({ key, stored, ...JSON.parse(stored) }));

async function sendToDataset(datasetId, answers) {
  const labels = Object.fromEntries(answers.map(({ itemId, label }) => [itemId, label]));
  // Every label was picked from a list, or added as a class on purpose.
  const classes = [...new Set(Object.values(labels))].filter(Boolean);
  try {
    await put(`datasets/${datasetId}/labels`, { labels, new_classes: classes });
  } catch (error) {
    if (![404, 422].includes(error.status)) throw error;
    if (error.status === 422 && answers.length > 1) {
      // One refused answer must not take the others with it.
      for (const answer of answers) await sendToDataset(datasetId, [answer]);
      return;
    }
    announce("error", `${count(answers.length, "answer")} could not be saved. ${error.message}`);
  }
  for (const { key, stored } of answers) {
    if (localStorage.getItem(key) === stored) localStorage.removeItem(key);
  }
}

async function sendAll() {
  clearTimeout(retry);
  let failure = null;
  try {
    for (const group of Map.groupBy(unsent(), (answer) => answer.datasetId)) {
      await sendToDataset(...group);
    }
  } catch (error) {
    failure = error;
  }
  const left = unsent().length;
  warnOnLeaving(PREFIX, left > 0);
  warning?.remove();
  if (!failure) return;
  const promise = "This browser keeps them, and sends them as soon as it can.";
  warning = announce("warning", `${count(left, "answer")} not saved yet. ${promise}`);
  if (isOutage(failure)) retry = setTimeout(sendInBackground, RETRY_MILLISECONDS);
  throw failure;
}

/** Resolves once the service has every answer. Sends go in order. */
export const sendAnswers = () => (lastSend = lastSend.then(sendAll, sendAll));

// A failure shows in the tray.
export const sendInBackground = () => sendAnswers().catch(() => {});

/** A `label` of null takes the item's label back. */
export function giveAnswer(datasetId, itemId, label) {
  const answer = JSON.stringify({ datasetId, itemId, label });
  localStorage.setItem(`${PREFIX}${datasetId}.${itemId}`, answer);
  warnOnLeaving(PREFIX, true);
  sendInBackground();
}
