// Stable names for a model, and how a program calls it.

import { getAll, put } from "../api.js";
import { fill, html } from "../dom.js";
import { keyHeader } from "../key.js";
import { actionForm, deleteButton } from "../parts/actions.js";
import { showDialog } from "../parts/dialog.js";
import { field } from "../parts/field.js";
import { card } from "../parts/layout.js";

const { button, code, div, input, p, pre } = html;

function curlExample(model, reference) {
  const body =
    model.modality === "image"
      ? `-F model=${reference} -F file=@photo.jpg`
      : `--json '{"model": "${reference}", "texts": ["…"]}'`;
  const key = keyHeader().Authorization && '-H "Authorization: Bearer $ADAPTD_API_KEY"';
  return [`curl ${new URL("predict", location.href)}`, key, body].filter(Boolean).join(" \\\n  ");
}

const confirmMove = (name) =>
  showDialog({
    title: `Move ${name} here?`,
    body: p("It names another model now. Programs that use it will get this one at once."),
    confirm: "Move",
  });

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
  const pathOf = (name) => `aliases/${encodeURIComponent(name)}`;

  const aliasRow = ({ name }) =>
    div(
      { class: "with-button" },
      code(name),
      deleteButton({
        verb: "Remove",
        path: pathOf(name),
        name,
        consequence: "Programs that call the model by this name will get an error.",
        onDeleted: refresh,
      }),
    );

  async function refresh() {
    const own = (await getAll("aliases")).filter((alias) => alias.model === model.id);
    fill(current, own.map(aliasRow), pre(curlExample(model, own[0]?.name ?? model.id)));
  }

  async function setAlias() {
    const name = newName.value.trim();
    const isTaken = (alias) => alias.name === name && alias.model !== model.id;
    if ((await getAll("aliases")).some(isTaken) && !(await confirmMove(name))) return;
    await put(pathOf(name), { model: model.id });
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
