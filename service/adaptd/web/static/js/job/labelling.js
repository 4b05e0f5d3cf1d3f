// One round of labelling. Predictions stay hidden, so that they cannot sway the answers.

import { put } from "../api.js";
import { fill, html } from "../dom.js";
import { actionButton, reportFailure } from "../parts/actions.js";
import { notice } from "../parts/feedback.js";
import { itemContent } from "../parts/item.js";
import { classPicker } from "./class-picker.js";

const { button, div, h2, kbd, p, progress, section } = html;

// Counts as a mistake. Skipping such items instead would flatter the model.
const NO_CLASS = "(none of these)";

export function labellingRound({ job, target, items, classes, onFinished }) {
  const answers = new Map();
  let position = 0;
  let lastSave = Promise.resolve();

  const counter = p({ class: "hint", role: "status" });
  const bar = progress({ class: "target", max: items.length, "aria-label": "Items labelled" });
  const stage = div({ class: "labelling-item", tabindex: 0 });
  const saveFailure = div();
  const picker = classPicker(classes, answer);
  const back = button({ class: "quiet", onclick: goBack }, kbd("←"), "Back");

  /** Saves go in order and carry every answer, so the next one makes up for a failure. */
  function save() {
    const send = () => put(`jobs/${job.id}/labels`, { labels: Object.fromEntries(answers) });
    lastSave = lastSave.then(send, send);
    return lastSave;
  }

  async function finish() {
    if (answers.size > 0) await save();
    await onFinished();
  }

  function answer(label) {
    if (position === items.length) return;
    answers.set(items[position++].id, label);
    showItem();
    if (position === items.length) return void finish().catch(reportFailure);
    save().then(
      () => fill(saveFailure),
      (error) => fill(saveFailure, notice("error", `Not saved yet. ${error.message}`)),
    );
  }

  function goBack() {
    position = Math.max(0, position - 1);
    showItem();
  }

  function showItem() {
    bar.value = position;
    back.hidden = position === 0;
    if (position === items.length) return;
    fill(counter, `Item ${position + 1} of ${items.length}`);
    fill(stage, itemContent(target, items[position])).scrollTop = 0;
    // Whatever was clicked, the next key press should name a class.
    focus();
  }

  function onkeydown(event) {
    const isEditing = event.target.matches("input") && event.target.value;
    if (event.key === "ArrowLeft" && !isEditing && !event.altKey) goBack();
    else picker.onkeydown(event);
  }

  const element = section(
    { class: "card stack", "aria-label": "Labelling", tabindex: -1, onkeydown },
    div({ class: "row spread" }, h2("Which class is this?"), counter),
    bar,
    div(
      { class: "columns" },
      stage,
      div(
        { class: "stack" },
        p({ class: "hint" }, picker.help, " Each answer is saved at once."),
        picker.element,
        button({ onclick: () => answer(NO_CLASS) }, "None of these"),
      ),
    ),
    saveFailure,
    div({ class: "row spread" }, div(back), actionButton("Stop and see the result", finish)),
  );
  const focus = () => (element.querySelector("input") ?? element).focus({ preventScroll: true });
  showItem();
  return { element, focus };
}
