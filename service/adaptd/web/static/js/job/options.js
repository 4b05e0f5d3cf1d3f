// A job's options, folded away. Methods, their settings and backbones all come from the service.

import { fill, html } from "../dom.js";
import { nameOf } from "../format.js";
import { choice, field, withCode } from "../parts/field.js";
import { datasetChoices } from "../upload/slot.js";
import { schemaFields } from "./schema-fields.js";

const { datalist, details, div, h3, input, option, p, summary } = html;

const RECIPES = [
  ["default", "Default"],
  ["paper", "As in the paper (needs a GPU)"],
];

const ONLY_FOR = { image_size: "image", max_tokens: "text" };

/** Returns `{ element, setModality, read }`, where `read` gives the fields of a job request. */
export function jobOptions({ methods, backbones, labelledDatasets }) {
  let modality = null;
  let params = { read: () => ({}) };

  const name = input({ type: "text", maxlength: 200, placeholder: "source → target" });
  const method = choice([], { onchange: () => showSettings({}) });
  const backbone = input({ type: "text", list: "backbones", placeholder: "automatic" });
  const depth = input({ type: "text", pattern: "\\d+|all", onchange: () => showSettings() });
  const recipe = choice(RECIPES, { onchange: () => showSettings() });
  const seed = input({ type: "number", min: 0, step: 1, value: 0, required: true });
  const extraSource = choice([["", "None"], ...datasetChoices(labelledDatasets)]);
  const suggestions = datalist({ id: "backbones" });
  const settings = div({ class: "stack" });

  const suits = (modalities) => modality === null || modalities.includes(modality);

  function paperRecipe({ paper_recipes: recipes }) {
    return modality ? recipes[modality] : Object.values(recipes)[0];
  }

  function showSettings(values = params.read()) {
    const info = methods.find((candidate) => candidate.name === method.value);
    const paper = paperRecipe(info);
    if (!paper) recipe.value = "default";
    recipe.parentElement.hidden = !paper;
    const followsPaper = recipe.value === "paper";
    const usualDepth = info.chooses_blocks ? "automatic" : info.min_blocks;
    depth.placeholder = followsPaper ? "all" : usualDepth;
    const isDeep = (depth.value || depth.placeholder) !== "0";
    const defaults = followsPaper ? paper.params : isDeep ? info.deep_params : {};
    const properties = Object.entries(info.options.properties).filter(
      ([option]) => !(option in ONLY_FOR) || suits([ONLY_FOR[option]]),
    );
    params = schemaFields(properties, defaults, values);
    fill(
      settings,
      div(h3(info.title), p({ class: "hint" }, withCode(info.summary))),
      div({ class: "fields" }, params.fields),
    );
  }

  function setModality(next) {
    modality = next;
    const chosen = method.value;
    const usable = methods.filter((info) => suits(info.modalities));
    fill(
      method,
      usable.map((info) =>
        option({ value: info.name, selected: info.name === chosen }, info.title),
      ),
    );
    fill(
      suggestions,
      backbones
        .filter((info) => suits([info.modality]))
        .map((info) => option({ value: info.id }, info.summary)),
    );
    showSettings();
  }

  function read(source, target) {
    const blocks = depth.value;
    return {
      source: extraSource.value ? [source.id, extraSource.value] : source.id,
      target: target.id,
      name: name.value || `${nameOf(source)} → ${nameOf(target)}`.slice(0, name.maxLength),
      method: method.value,
      backbone: backbone.value.trim() || null,
      trainable_blocks: /^\d+$/.test(blocks) ? Number(blocks) : blocks || null,
      recipe: recipe.value,
      seed: seed.valueAsNumber,
      params: params.read(),
    };
  }

  const element = details(
    { class: "options" },
    summary("Options"),
    div(
      { class: "card stack" },
      div(
        { class: "fields" },
        field("Job name", name),
        field("Method", method),
        field("Backbone", backbone, "The pretrained network to build on: any Hugging Face id."),
        field(
          "Blocks to train",
          depth,
          "0 leaves the backbone as it is. More, or “all”, is slower.",
        ),
        field("Recipe", recipe),
        field(
          "Second source",
          extraSource,
          "Pooled with the first: a few labelled target items, say.",
        ),
        field("Seed", seed),
      ),
      suggestions,
      settings,
    ),
  );
  // The browser cannot point at a wrong field while it is folded away.
  element.addEventListener("invalid", () => (element.open = true), { capture: true });
  return { element, setModality, read };
}
