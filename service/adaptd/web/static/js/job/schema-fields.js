// Form fields generated from the JSON schema of a method's `params`.

import { html } from "../dom.js";
import { words } from "../format.js";
import { choice, field } from "../parts/field.js";

const isNumeric = (variant) => variant.type === "number" || variant.type === "integer";

/** The values a variant allows, or null where there are too many to list. */
function listedValues(variant) {
  if (variant.type === "boolean") return [true, false];
  return "const" in variant ? [variant.const] : (variant.enum ?? null);
}

function valueText(value) {
  if (typeof value === "boolean") return value ? "on" : "off";
  return value === null ? "automatic" : String(value);
}

function listControl(values, fallback) {
  const control = choice([
    ["", `Default (${valueText(fallback)})`],
    ...values.map((value) => [String(value), valueText(value)]),
  ]);
  return { control, parse: (text) => values.find((value) => String(value) === text) };
}

function numberControl(variant, fallback) {
  const control = html.input({
    type: "number",
    min: variant.minimum ?? variant.exclusiveMinimum,
    max: variant.maximum ?? variant.exclusiveMaximum,
    step: variant.type === "integer" ? 1 : "any",
    placeholder: valueText(fallback),
  });
  return { control, parse: Number };
}

function controlFor(property, fallback) {
  const variants = (property.anyOf ?? [property]).filter((variant) => variant.type !== "null");
  if (variants.every(listedValues)) return listControl(variants.flatMap(listedValues), fallback);
  if (variants.every(isNumeric)) return numberControl(variants[0], fallback);
  // A number or a word, such as "auto".
  const control = html.input({ type: "text", placeholder: valueText(fallback) });
  return { control, parse: (text) => (Number.isNaN(Number(text)) ? text : Number(text)) };
}

/**
 * Returns `{ fields, read }`. Defaults only show as placeholders, and `read` leaves empty fields
 * out, so that the service alone decides what a default is.
 */
export function schemaFields(properties, defaults, typed) {
  const entries = properties.map(([name, property]) => {
    const { control, parse } = controlFor(property, defaults[name] ?? property.default ?? null);
    control.name = `params.${name}`;
    control.value = typed[control.name] ?? "";
    // Another method may have an option of this name with other values.
    if (control.selectedIndex === -1) control.value = "";
    return { name, control, parse, description: property.description };
  });
  return {
    fields: entries.map(({ name, control, description }) =>
      field(words(name), control, description),
    ),
    read: () =>
      Object.fromEntries(
        entries
          .filter(({ control }) => control.value !== "")
          .map(({ name, control, parse }) => [name, parse(control.value)]),
      ),
  };
}
