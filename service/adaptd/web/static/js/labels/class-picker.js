// Choosing a class by keyboard: one key each when there are few, typing ahead when there are many.

import { fill, html } from "../dom.js";
import { onSingleClick } from "../parts/actions.js";
import { field } from "../parts/field.js";
import { NO_CLASS } from "./classes.js";

const { button, div, input, kbd, p } = html;

const DIGIT_KEYS = [..."123456789"];
const LETTER_KEYS = [..."abcdefghi"];
const NO_CLASS_KEYS = [..."?/*"];
const MATCHES_SHOWN = 12;

/** A key for each label, or null. No key may look as if it named another class. */
function shortcutsFor(labels) {
  const names = labels.map((label) => label.toLowerCase());
  const isKey = (name) => /^[0-9a-z]$/.test(name);
  const startsLikeAnother = (name) => !isKey(name) && /^\d/.test(name) && names.includes(name[0]);
  if (new Set(names).size < names.length || names.some(startsLikeAnother)) return null;
  const hasNumbers = names.some((name) => /\d/.test(name));
  const spare = (hasNumbers ? LETTER_KEYS : DIGIT_KEYS).filter((key) => !names.includes(key));
  const keys = names.map((name) => (isKey(name) ? name : spare.shift()));
  return keys.includes(undefined) ? null : keys;
}

const classButton = (text, key, pick) =>
  button(
    { type: "button", "aria-keyshortcuts": key, onclick: onSingleClick(pick) },
    key && text.toLowerCase() !== key && kbd({ "aria-hidden": "true" }, key),
    text,
  );

function keyedPicker(labels, keys, onPick) {
  const option = (label, place) => classButton(label, keys[place], () => onPick(label));
  return {
    element: [
      p({ class: "hint" }, "Press a class's key, or click it."),
      div({ class: "classes" }, labels.map(option)),
    ],
    labelFor: (event) => labels[keys.indexOf(event.key.toLowerCase())],
  };
}

function typeAheadPicker(labels, onPick) {
  const options = div({ class: "classes" });
  const search = input({ type: "text", autocomplete: "off", oninput: showMatches });

  function matches() {
    const typed = search.value.trim();
    const place = (label) => label.toLowerCase().indexOf(typed.toLowerCase());
    const found = labels.filter((label) => place(label) >= 0);
    const better = (a, b) =>
      place(a) - place(b) || a.length - b.length || (b === typed) - (a === typed);
    return typed ? found.sort(better) : found;
  }

  function showMatches() {
    const option = (label, place) =>
      classButton(label, search.value && place === 0 ? "Enter" : null, () => onPick(label));
    fill(options, matches().slice(0, MATCHES_SHOWN).map(option));
  }

  showMatches();
  return {
    element: [
      field(
        `Find one of ${labels.length} classes`,
        search,
        "Type the start of a class and press Enter.",
      ),
      options,
    ],
    labelFor: ({ key, target }) =>
      key === "Enter" && target === search && search.value.trim() ? matches()[0] : undefined,
    reset() {
      search.value = "";
      showMatches();
    },
  };
}

/** Returns `{ element, onkeydown }`; the caller decides where keys are listened for. */
export function classPicker(labels, onPick) {
  const keys = shortcutsFor(labels);
  const picker = keys ? keyedPicker(labels, keys, pick) : typeAheadPicker(labels, pick);
  const noClassKey = NO_CLASS_KEYS.find((key) => !labels.some((label) => label.startsWith(key)));

  function pick(label) {
    picker.reset?.();
    onPick(label);
  }

  function onkeydown(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.isComposing) return;
    const isNoClass = event.key === noClassKey && !event.target.value;
    const label = isNoClass ? NO_CLASS : picker.labelFor(event);
    if (label === undefined) return;
    event.preventDefault();
    pick(label);
  }

  const none = classButton("None of these", noClassKey, () => pick(NO_CLASS));
  return { element: [picker.element, div({ class: "classes" }, none)], onkeydown };
}
