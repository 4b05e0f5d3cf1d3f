// Choosing a class by keyboard: one key each when there are few, typing ahead when there are many.

import { fill, html } from "../dom.js";
import { field } from "../parts/field.js";

const { button, div, input, kbd } = html;

const DIGIT_KEYS = [..."123456789"];
const MATCHES_SHOWN = 12;

function shortcutsFor(labels) {
  // Where a class is named "3", any other key for it would be a trap.
  if (labels.every((label) => /^[0-9a-z]$/i.test(label))) {
    return labels.map((label) => label.toLowerCase());
  }
  return labels.length <= DIGIT_KEYS.length ? DIGIT_KEYS : null;
}

function keyedPicker(labels, keys, onPick) {
  const option = (label, position) =>
    button(
      { type: "button", "aria-keyshortcuts": keys[position], onclick: () => onPick(label) },
      label.toLowerCase() !== keys[position] && kbd({ "aria-hidden": "true" }, keys[position]),
      label,
    );
  const onkeydown = (event) => {
    const label = labels[keys.indexOf(event.key.toLowerCase())];
    const isChord = event.ctrlKey || event.metaKey || event.altKey;
    if (label !== undefined && !isChord && !event.repeat) onPick(label);
  };
  return {
    element: div({ class: "classes" }, labels.map(option)),
    onkeydown,
    help: "Press a class's key, or click it.",
  };
}

function typeAheadPicker(labels, onPick) {
  const options = div({ class: "classes" });
  const search = input({ type: "text", autocomplete: "off", oninput: showMatches });

  function matches() {
    const typed = search.value.trim().toLowerCase();
    const place = (label) => label.toLowerCase().indexOf(typed);
    const found = labels.filter((label) => place(label) >= 0);
    return typed ? found.sort((a, b) => place(a) - place(b) || a.length - b.length) : found;
  }

  function pick(label) {
    search.value = "";
    showMatches();
    onPick(label);
  }

  function showMatches() {
    const option = (label, position) =>
      button(
        { type: "button", onclick: () => pick(label) },
        label,
        search.value && position === 0 && kbd({ "aria-hidden": "true" }, "Enter"),
      );
    fill(options, matches().slice(0, MATCHES_SHOWN).map(option));
  }

  const onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing || event.target !== search) return;
    const [best] = matches();
    if (search.value && best !== undefined) pick(best);
  };
  showMatches();
  return {
    element: div(
      { class: "stack" },
      field(`Find one of ${labels.length} classes`, search),
      options,
    ),
    onkeydown,
    help: "Type the start of a class and press Enter.",
  };
}

/** Returns `{ element, onkeydown, help }`; the caller decides where keys are listened for. */
export function classPicker(labels, onPick) {
  const keys = shortcutsFor(labels);
  return keys ? keyedPicker(labels, keys, onPick) : typeAheadPicker(labels, onPick);
}
