// What is wrong with a form, said at the field that it is wrong with.

import { html } from "../dom.js";
import { number } from "../format.js";

/** An error that belongs at the control with this name. */
export const fieldError = (field, message) => Object.assign(new Error(message), { field });

function complaint({ validity, min, max, title }) {
  if (validity.valueMissing) return "Fill this in.";
  if (title) return title;
  if (validity.rangeUnderflow) return `This must be at least ${number(Number(min))}.`;
  if (validity.rangeOverflow) return `This must be at most ${number(Number(max))}.`;
  return validity.stepMismatch ? "This must be a whole number." : "This must be a number.";
}

/** Throws for the first control that breaks its own rules. Its `title` words them, if it has one. */
export function checkFields(form) {
  const wrong = [...form.elements].find(
    (control) => control.willValidate && !control.validity.valid,
  );
  if (wrong) throw fieldError(wrong.name, complaint(wrong));
}

function clearFault(control) {
  control.parentElement.querySelector(".fault")?.remove();
  control.removeAttribute("aria-invalid");
  control.removeAttribute("aria-errormessage");
}

export const clearFaults = (form) => form.querySelectorAll("[aria-invalid]").forEach(clearFault);

/** Marks and focuses the error's field. Returns whether the form shows such a field. */
export function markFault(form, { field, message }) {
  const control = field && form.elements.namedItem(field);
  if (!control || control.closest("[hidden]")) return false;
  const id = `${control.id}-fault`;
  control.after(html.p({ class: "fault", id, role: "alert" }, message));
  control.setAttribute("aria-invalid", "true");
  control.setAttribute("aria-errormessage", id);
  control.addEventListener("input", () => clearFault(control), { once: true });
  control.closest("details")?.setAttribute("open", "");
  control.focus({ preventScroll: true });
  control.scrollIntoView({ block: "center" });
  return true;
}
