// Stable names for a model, and how a program calls it.

import { getAll, put, remove } from "../api.js";
import { fill, html } from "../dom.js";
import { keyHeader } from "../key.js";
import { actionButton, actionForm } from "../parts/actions.js";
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
  const newName = input({ type: "text", required: true, placeholder: "production" });
  const pathOf = (name) => `aliases/${encodeURIComponent(name)}`;

  const aliasRow = ({ name }) =>
    div(
      { class: "row spread" },
      code(name),
      actionButton("Remove", () => remove(pathOf(name)).then(refresh), {
        class: "quiet",
        "aria-label": `Remove ${name}`,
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
