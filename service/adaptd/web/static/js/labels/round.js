// One round of labelling. Predictions stay hidden, so that they cannot sway the answers.

import { fill, html } from "../dom.js";
import { actionButton, reportFailure } from "../parts/actions.js";
import { notice } from "../parts/feedback.js";
import { wholeItem } from "../parts/item.js";
import { classPicker } from "./class-picker.js";
import { askForNewClass } from "./classes.js";
import { giveAnswer, sendAnswers } from "./outbox.js";

const { button, div, h2, kbd, p, progress, section, strong } = html;

export function labellingRound({ target, items, classes, onFinished }) {
  const answers = [];
  const contents = [];
  let position = 0;
  let picker = classPicker(classes, answer);

  const counter = p({ class: "hint", role: "status" });
  const bar = progress({ class: "target", max: items.length, "aria-label": "Items labelled" });
  const stage = div({ class: "labelling-item", tabindex: 0 });
  const pickerPlace = div({ class: "stack" }, picker.element);
  const back = button({ class: "quiet", onclick: () => step(-1) }, kbd("←"), "Back");
  const forward = button({ class: "quiet", onclick: () => step(1) }, "Keep it", kbd("→"));

  /** All items load at the start, so that the round is quick and outlasts an outage. */
  async function load(place) {
    const content = await wholeItem(target, items[place]).catch(() => null);
    contents[place] = content && div({ class: "item-content" }, content);
    if (place === position) showItem();
  }

  async function finish() {
    await sendAnswers();
    await onFinished();
  }

  function answer(label) {
    // An item that is not on the screen takes no answer.
    if (!contents[position]) return;
    answers[position] = label;
    giveAnswer(target.id, items[position].id, label);
    step(1);
  }

  async function addClass() {
    const name = await askForNewClass(classes);
    if (name === null) return;
    if (!classes.includes(name)) classes = [...classes, name];
    picker = classPicker(classes, answer);
    fill(pickerPlace, picker.element);
    answer(name);
  }

  function step(by) {
    position = Math.min(Math.max(0, position + by), answers.length);
    showItem();
    if (position === items.length) finish().catch(reportFailure);
  }

  function content() {
    if (position === items.length) return p({ class: "hint" }, "That was the last item.");
    if (contents[position] === undefined) return p({ class: "hint" }, "Loading…");
    const retry = actionButton("Try again", () => load(position));
    return contents[position] ?? notice("error", "This item could not be loaded. ", retry);
  }

  function showItem() {
    const given = answers[position];
    bar.value = position;
    back.hidden = position === 0;
    forward.hidden = given === undefined;
    fill(
      counter,
      `Item ${Math.min(position + 1, items.length)} of ${items.length}`,
      given !== undefined && [" · you said ", strong(given)],
    );
    fill(stage, content()).scrollTop = 0;
    // Whatever was clicked, the next key press should name a class.
    focus();
  }

  function onkeydown(event) {
    const isEditing = event.target.matches("input") && event.target.value;
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (by && !isEditing && !event.altKey) step(by);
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
        pickerPlace,
        actionButton("Add a class…", addClass, { class: "quiet" }),
      ),
    ),
    div({ class: "row spread" }, div(back, forward), actionButton("Stop here", finish)),
  );
  const focus = () => (element.querySelector("input") ?? element).focus({ preventScroll: true });
  showItem();
  for (const place of items.keys()) load(place);
  return { element, focus };
}
