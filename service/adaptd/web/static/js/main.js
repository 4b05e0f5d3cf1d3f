// Shows the page that the URL's fragment names.

import { fill, html } from "./dom.js";
import { sendInBackground } from "./labels/outbox.js";
import { datasetPage, datasetsPage } from "./pages/datasets.js";
import { jobPage } from "./pages/job.js";
import { jobsPage } from "./pages/jobs.js";
import { modelPage, modelsPage } from "./pages/models.js";
import { newJobPage } from "./pages/new-job.js";
import { emptyState } from "./parts/feedback.js";

// A page is an async function of ({ id, tab, signal }). The signal fires when the user leaves.
const ROUTES = [
  [/^#\/$/, newJobPage],
  [/^#\/jobs$/, jobsPage],
  [/^#\/jobs\/(?<id>[\w-]+)(\/(?<tab>check|try|training))?$/, jobPage],
  [/^#\/datasets$/, datasetsPage],
  [/^#\/datasets\/(?<id>[\w-]+)$/, datasetPage],
  [/^#\/models$/, modelsPage],
  [/^#\/models\/(?<id>[\w-]+)$/, modelPage],
];

const main = document.querySelector("main");
let visit = null;

const problemPage = (title, explanation, action) => [
  html.h1({ class: "visually-hidden" }, title),
  emptyState(title, explanation, action),
];

const notFoundPage = (explanation) =>
  problemPage("Nothing here", explanation, html.a({ class: "button", href: "#/jobs" }, "See jobs"));

async function render(fragment, signal) {
  const [pattern, page] = ROUTES.find(([candidate]) => candidate.test(fragment)) ?? [];
  if (!page) return notFoundPage("No page has this address.");
  try {
    return await page({ ...fragment.match(pattern).groups, signal });
  } catch (error) {
    if (error.status === 404) return notFoundPage(error.message);
    const retry = html.button({ onclick: navigate }, "Try again");
    return problemPage("This page could not be loaded", error.message, retry);
  }
}

function markCurrentSection(fragment) {
  const section = fragment.split("/").slice(0, 2).join("/");
  for (const link of document.querySelectorAll(".masthead nav a")) {
    link.ariaCurrent = link.getAttribute("href") === section ? "page" : null;
  }
}

async function navigate() {
  visit?.abort();
  visit = new AbortController();
  const { signal } = visit;
  const fragment = location.hash || "#/";
  markCurrentSection(fragment);
  main.ariaBusy = "true";
  const content = await render(fragment, signal);
  if (signal.aborted) return;
  fill(main, content);
  main.ariaBusy = null;
  document.title = `${main.querySelector("h1").textContent} · adaptd`;
  scrollTo(0, 0);
  main.focus({ preventScroll: true });
}

addEventListener("hashchange", navigate);
// A file dropped beside a drop zone would otherwise replace the page.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => {
    if (event.dataTransfer.types.includes("Files")) event.preventDefault();
  });
}
// Answers that a closed tab left behind.
sendInBackground();
navigate();
