// Moving an alias, which changes at once what programs get, and so is always confirmed.

import { get, getIfPresent, post, put } from "../api.js";
import { html } from "../dom.js";
import { moment, nameOf } from "../format.js";
import { show } from "../navigation.js";
import { showDialog } from "../parts/dialog.js";
import { table } from "../parts/layout.js";

const { p } = html;

const MOVES_SHOWN = 8;

export const aliasPath = (name) => `aliases/${encodeURIComponent(name)}`;

/** Sends a move, and again with `force` if the user accepts a model that does not fit. */
async function sendMove(send, path, body) {
  try {
    return await send(path, body);
  } catch (error) {
    if (error.code !== "incompatible_model") throw error;
    const confirmed = await showDialog({
      title: "This may break programs that use the alias",
      body: p(error.message.replace(/^\S+ (.*) To move the alias anyway.*/s, "The model $1")),
      confirm: "Move it anyway",
      tone: "danger",
    });
    return confirmed && send(path, { ...body, force: true });
  }
}

/** `current` is the id of the model that the alias names now, if any. Resolves to false if not moved. */
export async function moveAlias(name, model, current) {
  const isWanted =
    [undefined, model.id].includes(current) ||
    (await showDialog({
      title: `Move ${name} here?`,
      body: p("It names another model now. Programs that use it will get this one at once."),
      confirm: "Move",
    }));
  return (
    isWanted && sendMove(put, aliasPath(name), { model: model.id, expected: current ?? "none" })
  );
}

async function modelName(id) {
  const model = await getIfPresent(`models/${id}`);
  return model ? nameOf(model) : "A deleted model";
}

/** Shows the alias's latest moves, and offers to undo the last. */
export async function showHistory({ name, model }) {
  const path = aliasPath(name);
  const { items, rollback_to: earlier } = await get(`${path}/history?limit=${MOVES_SHOWN}`);
  const cells = async (move) => [
    [await modelName(move.model), move.action === "rollback" && " (rolled back to)"],
    moment(move.at),
  ];
  const confirmed = await showDialog({
    title: `History of ${name}`,
    body: [
      table(["Model", "Since"], await Promise.all(items.map(cells))),
      earlier && p(`Rolling back gives programs “${await modelName(earlier)}” at once.`),
    ],
    ...(earlier
      ? { confirm: "Roll back", dismiss: "Close", tone: "danger" }
      : { confirm: "Close", dismiss: null }),
  });
  const alias =
    earlier && confirmed && (await sendMove(post, `${path}/rollback`, { expected: model }));
  if (alias) show(`#/models/${alias.model}`);
}
