// A job's options, folded away. Methods, their settings and backbones all come from the service.

import { fill, html } from "../dom.js";
import { recallOptions, rememberOptions } from "../draft.js";
import { asName, LONGEST_NAME, nameOf } from "../format.js";
import { show } from "../navigation.js";
import { choice, field, withCode } from "../parts/field.js";
import { datasetChoices } from "../upload/slot.js";
import { schemaFields } from "./schema-fields.js";

const { button, datalist, details, div, h3, input, option, p, summary } = html;

const RECIPES = [
  ["default", "Default"],
  ["paper", "As in the paper (needs a GPU)"],
];

const ONLY_FOR = { image_size: "image", max_tokens: "text", tokens_per_text: "text" };

const HUB_PAGE =
  /^(?:https?:\/\/)?(?:www\.)?(?:huggingface|hf)\.co\/([^?#]+?)(?:\/(?:tree|blob|resolve)\/.*)?\/?(?:[?#].*)?$/i;

/** A model's id, also from the address of its page on the hub. */
const backboneId = (text) => text.trim().replace(HUB_PAGE, "$1");

/**
 * Returns `{ element, setModality, offerSource, withdrawSource, secondSource, read }`, where `read`
 * gives the fields of a job request. Each control has the name of its field in that request.
 */
export function jobOptions({ methods, backbones, labelledDatasets, onChange }) {
  const typed = recallOptions();
  let modality = null;
  let params = null;

  const text = (name, attributes) =>
    input({ type: "text", name, value: typed[name], ...attributes });
  const list = (name, pairs) => choice(pairs, { name }, typed[name]);
  const name = text("name", { maxlength: LONGEST_NAME, placeholder: "source → target" });
  const method = list("method", []);
  const backbone = text("backbone", {
    list: "backbones",
    placeholder: "automatic",
    pattern: "[\\w.\\-]+(/[\\w.\\-]+)?",
    title: "Give a Hugging Face id, such as intfloat/e5-small-v2, or the address of its page.",
    oninput() {
      const id = backboneId(backbone.value);
      if (id !== backbone.value) backbone.value = id;
    },
  });
  const depth = text("trainable_blocks", {
    pattern: "\\d{1,3}|1000|all",
    title: "Give a number of blocks from 0 to 1,000, or “all”.",
  });
  const recipe = list("recipe", RECIPES);
  const seed = text("seed", { type: "number", min: 0, max: 2 ** 32 - 1, placeholder: 0 });
  const second = list("second_source", [["", "None"], ...datasetChoices(labelledDatasets)]);
  const ownLabels = list("learn_from_target_labels", [
    ["", "Only measure with them"],
    ["true", "Learn from them"],
  ]);
  const suggestions = datalist({ id: "backbones" });
  const settings = div({ class: "stack" });

  const suits = (modalities) => modality === null || modalities.includes(modality);

  function paperRecipe({ paper_recipes: recipes }) {
    return modality ? recipes[modality] : Object.values(recipes)[0];
  }

  function showSettings() {
    const info = methods.find((candidate) => candidate.name === method.value);
    const paper = paperRecipe(info);
    recipe.value = (paper && typed.recipe) || "default";
    recipe.parentElement.hidden = !paper;
    const followsPaper = recipe.value === "paper";
    const usualDepth = info.chooses_blocks ? "automatic" : info.min_blocks;
    depth.placeholder = followsPaper ? "all" : usualDepth;
    const isDeep = (depth.value || depth.placeholder) !== "0";
    const defaults = followsPaper ? paper.params : isDeep ? info.deep_params : {};
    const properties = Object.entries(info.options.properties).filter(
      ([option]) => !(option in ONLY_FOR) || suits([ONLY_FOR[option]]),
    );
    params = schemaFields(properties, defaults, typed);
    fill(
      settings,
      div(h3(info.title), p({ class: "hint" }, withCode(info.summary))),
      div({ class: "fields" }, params.fields),
    );
  }

  function setModality(next) {
    if (params && next === modality) return;
    modality = next;
    const usable = methods.filter((info) => suits(info.modalities));
    fill(
      method,
      usable.map((info) =>
        option({ value: info.name, selected: info.name === typed.method }, info.title),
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

  function onEdit({ type, target }) {
    typed[target.name] = target.value;
    rememberOptions(typed);
    if (type === "input" && [method, depth, recipe].includes(target)) showSettings();
    if (target === second) onChange();
  }

  function reset() {
    rememberOptions({});
    show();
  }

  function read(source, target) {
    const blocks = depth.value;
    return {
      source: second.value ? [source.id, second.value] : source.id,
      target: target.id,
      name: asName(name.value.trim() || `${nameOf(source)} → ${nameOf(target)}`),
      method: method.value,
      backbone: backbone.value || null,
      trainable_blocks: /^\d+$/.test(blocks) ? Number(blocks) : blocks || null,
      recipe: recipe.value,
      learn_from_target_labels: ownLabels.value === "true",
      seed: Number(seed.value),
      params: params.read(),
    };
  }

  const element = details(
    // Options kept from before must not apply unseen.
    {
      class: "options",
      open: Object.values(typed).some(Boolean),
      oninput: onEdit,
      onchange: onEdit,
    },
    summary("Options"),
    div(
      { class: "card stack" },
      div(
        { class: "fields" },
        field("Job name", name),
        field("Method", method),
        field("Backbone", backbone, "The pretrained network: a Hugging Face id or address."),
        field(
          "Blocks to train",
          depth,
          "0 leaves the backbone as it is. More, or “all”, is slower.",
        ),
        field("Recipe", recipe),
        field("Second source", second, "More labelled examples, pooled with the first."),
        field("Labels in the target", ownLabels, "For a target that is partly labelled."),
        field("Seed", seed),
      ),
      suggestions,
      settings,
      button({ type: "button", onclick: reset }, "Reset the options"),
    ),
  );
  const sources = [...labelledDatasets];
  const secondSource = () => sources.find(({ id }) => id === second.value);

  function offerSource(dataset) {
    if (sources.some(({ id }) => id === dataset.id)) return;
    sources.push(dataset);
    const [[value, text]] = datasetChoices([dataset]);
    second.append(option({ value }, text));
  }

  function withdrawSource({ id }) {
    [...second.options].find(({ value }) => value === id)?.remove();
    onChange();
  }

  return { element, setModality, offerSource, withdrawSource, secondSource, read };
}
