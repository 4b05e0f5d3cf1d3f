// A job's events, and the loss curves drawn from them.

import { getAll } from "../api.js";
import { curve } from "../charts/curve.js";
import { html } from "../dom.js";
import { words } from "../format.js";
import { card } from "../parts/layout.js";
import { stageTitle } from "./status.js";

/** Append what has happened since the last of `events`. Resolves to whether anything has. */
export async function catchUp(jobId, events) {
  const news = await getAll(`jobs/${jobId}/events?after=${events.at(-1)?.seq ?? 0}`);
  for (const event of news) events.push(event);
  return news.length > 0;
}

function stageCurves(events) {
  const points = events.flatMap(({ step, values }) =>
    Object.entries(values).map(([name, value]) => ({ name, step, value })),
  );
  return [...Map.groupBy(points, (point) => point.name)].map(([name, series]) => {
    // A retried job repeats the steps since its checkpoint; the later value is the one it kept.
    const latest = new Map(series.map((point) => [point.step, point]));
    return curve(words(name), [...latest.values()]);
  });
}

export function lossesCard(events, methodTitle) {
  const losses = events.filter((event) => event.type === "losses");
  const stages = [...Map.groupBy(losses, (event) => event.stage)];
  return (
    stages.length > 0 &&
    card(
      "Loss curves",
      "A loss is an error that training works to lower. Most should fall and then level off.",
      stages.map(([stage, ofStage]) => [
        html.h3(stageTitle(stage, methodTitle)),
        html.div({ class: "curves" }, stageCurves(ofStage)),
      ]),
    )
  );
}
