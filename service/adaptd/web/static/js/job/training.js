// How a finished job was run.

import { getIfPresent } from "../api.js";
import { html } from "../dom.js";
import { duration, nameOf, words } from "../format.js";
import { card, facts } from "../parts/layout.js";
import { methodTitles } from "../parts/methods.js";
import { catchUp, lossesCard } from "./events.js";

async function linkTo(path) {
  const record = await getIfPresent(path);
  return html.div(record ? html.a({ href: `#/${path}` }, nameOf(record)) : "deleted");
}

const datasetLink = (id) => linkTo(`datasets/${id}`);

const ranOn = (hardware) =>
  hardware ? [["Ran on", `${hardware.device}, ${hardware.precision}`]] : [];

export const batchCard = async ({ id, request, hardware }) =>
  card(
    "What was labelled",
    null,
    facts([
      ["Dataset", await datasetLink(request.dataset)],
      ["Model", await linkTo(`models/${request.model}`)],
      ...ranOn(hardware),
      ["Id", html.code(id)],
    ]),
  );

export async function trainingView(job) {
  const { request } = job;
  const events = [];
  const [methodTitle, sources, target] = await Promise.all([
    methodTitles(),
    Promise.all([request.source ?? []].flat().map(datasetLink)),
    datasetLink(request.target),
    catchUp(job.id, events),
  ]);
  const seconds = (new Date(job.finished_at) - new Date(job.started_at)) / 1000;
  const settings = [
    ["Source", sources.length > 0 ? sources : null],
    ["Target", target],
    ["Took", job.started_at && duration(seconds)],
    ...ranOn(job.hardware),
    ["Method", methodTitle(request.method)],
    ["Backbone", request.backbone],
    ["Blocks trained", request.trainable_blocks],
    ["Recipe", request.recipe],
    ["Seed", request.seed],
    ["Id", html.code(job.id)],
    ...Object.entries(request.params).map(([name, value]) => [words(name), value?.toString()]),
  ];
  return [
    card("Settings", null, facts(settings.filter(([, value]) => value != null))),
    lossesCard(events, methodTitle),
  ];
}
