// Stable names for a model, and how a program calls it.

import { getAll } from "../api.js";
import { fill, html } from "../dom.js";
import { keyHeader } from "../key.js";
import { actionForm, deleteButton } from "../parts/actions.js";
import { field } from "../parts/field.js";
import { card } from "../parts/layout.js";
import { aliasMoves, aliasPath, moveAlias } from "./alias-moves.js";

const { button, code, div, input, pre } = html;

function curlExample(model, reference) {
  const body =
    model.modality === "image"
      ? `-F model=${reference} -F file=@photo.jpg`
      : `--json '{"model": "${reference}", "texts": ["…"]}'`;
  const key = keyHeader().Authorization && '-H "Authorization: Bearer $ADAPTD_API_KEY"';
  return [`curl ${new URL("predict", location.href)}`, key, body].filter(Boolean).join(" \\\n  ");
}

export async function aliasCard(model) {
  const current = div({ class: "stack" });
  const newName = input({
    type: "text",
    name: "name",
    required: true,
    placeholder: "production",
    pattern: "\\s*(?!model_[0-9a-f]{16}\\s*$)[\\p{L}\\p{N}_][\\p{L}\\p{N}_.@\\-]{0,99}\\s*",
    title: "Use up to 100 letters, digits and the signs _ . @ -, starting with a letter or digit.",
  });

  async function aliasRow(alias) {
    const { history, rollBackButton } = await aliasMoves(alias);
    const remove = deleteButton({
      verb: "Remove",
      path: `${aliasPath(alias.name)}?expected=${model.id}`,
      name: alias.name,
      consequence: "Programs that call the model by this name will get an error.",
      onDeleted: refresh,
    });
    const actions = div({ class: "row" }, rollBackButton, remove);
    return [div({ class: "with-button" }, code(alias.name), actions), history];
  }

  async function refresh() {
    const own = (await getAll("aliases")).filter((alias) => alias.model === model.id);
    const rows = await Promise.all(own.map(aliasRow));
    fill(current, rows, pre(curlExample(model, own[0]?.name ?? model.id)));
  }

  async function setAlias() {
    const name = newName.value.trim();
    const taken = (await getAll("aliases")).find((alias) => alias.name === name);
    if (!(await moveAlias(name, model, taken?.model))) return;
    newName.value = "";
    await refresh();
  }

  await refresh();
  return card(
    "Use it from code",
    "Call it by an alias, and you can later move that name to a newer model without changing code.",
    actionForm(
      setAlias,
      div({ class: "with-button" }, field("Alias", newName), button("Set alias")),
    ),
    current,
  );
}
