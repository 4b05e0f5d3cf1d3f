// Moving an alias and undoing that. Each change names the model that the user saw it on.

import { get, getIfPresent, post, put } from "../api.js";
import { html } from "../dom.js";
import { moment, nameOf } from "../format.js";
import { show } from "../navigation.js";
import { actionButton } from "../parts/actions.js";
import { showDialog } from "../parts/dialog.js";
import { table } from "../parts/layout.js";

const { a, details, p, summary } = html;

const SHOWN_MOVES = 10;
const ACTIONS = { set: "Set", rollback: "Rolled back" };

export const aliasPath = (name) => `aliases/${encodeURIComponent(name)}`;

/** Sends a move, and again with `force` if it would break callers and the user insists. */
async function askingToForce(send) {
  try {
    return await send({});
  } catch (error) {
    if (error.code !== "incompatible_model") throw error;
    const insists = await showDialog({
      title: "This can break the alias's callers",
      body: p(
        error.detail.replace(/^\S+/, "That model").replace(/ To move the alias [^.]*\.$/, ""),
      ),
      confirm: "Move anyway",
      tone: "danger",
    });
    return insists && send({ force: true });
  }
}

/** `current` is the id of the model that has the alias now, if any. False if the user declines. */
export async function moveAlias(name, model, current) {
  const question = {
    title: `Move ${name} here?`,
    body: p("It names another model now. Programs that use it will get this one at once."),
    confirm: "Move",
  };
  if (current && current !== model.id && !(await showDialog(question))) return false;
  const request = { model: model.id, expected: current ?? "none" };
  return askingToForce((force) => put(aliasPath(name), { ...request, ...force }));
}

async function rollBack({ name, model }, earlier) {
  const confirmed = await showDialog({
    title: `Roll back ${name}?`,
    body: p(`Programs that use it will get ${earlier} at once.`),
    confirm: "Roll back",
  });
  const send = (force) => post(`${aliasPath(name)}/rollback`, { expected: model, ...force });
  const moved = confirmed && (await askingToForce(send));
  if (moved) show(`#/models/${moved.model}`);
}

/** The alias's `history`, and its `rollBackButton` if there is a model to go back to. */
export async function aliasMoves(alias) {
  const { items, rollback_to: earlier } = await get(
    `${aliasPath(alias.name)}/history?limit=${SHOWN_MOVES}`,
  );
  const kept = items.filter((move) => !move.model_deleted).map((move) => move.model);
  const ids = [...new Set([...kept, earlier].filter(Boolean))];
  const models = await Promise.all(ids.map((id) => getIfPresent(`models/${id}`)));
  const names = new Map(models.filter(Boolean).map((model) => [model.id, nameOf(model)]));
  const cells = ({ at, action, model }) => [
    moment(at),
    ACTIONS[action],
    names.has(model) ? a({ href: `#/models/${model}` }, names.get(model)) : "A deleted model",
  ];
  return {
    history: details(
      summary(`History of ${alias.name}`),
      table(["When", "Move", "To"], items.map(cells)),
    ),
    rollBackButton:
      names.has(earlier) &&
      actionButton("Roll back", () => rollBack(alias, names.get(earlier)), {
        class: "quiet",
        "aria-label": `Roll back ${alias.name}`,
      }),
  };
}
