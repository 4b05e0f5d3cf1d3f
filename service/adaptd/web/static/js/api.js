// Every call to the service. URLs are relative, so the page also works behind a path prefix.

import { askForKey, keyHeader } from "./key.js";
import { problemInPageWords } from "./wording.js";

const UNREACHABLE = "The service did not answer. Check that adaptd is running, then try again.";
const TOO_LARGE = "That is more than the server in front of adaptd accepts.";

export class ApiError extends Error {
  /** `status` is 0 when no answer came. `field` names the control at fault, if one is. */
  constructor(status, body = "") {
    const problem = status === 0 ? { detail: UNREACHABLE } : readProblem(status, body);
    super(problemInPageWords(problem));
    Object.assign(this, {
      status,
      code: problem.code,
      field: problem.field,
      detail: problem.detail,
    });
  }
}

function readProblem(status, body) {
  try {
    const problem = JSON.parse(body);
    if (typeof problem.detail === "string") return problem;
  } catch {
    // A proxy in front of the service answers in a format of its own.
  }
  return { detail: status === 413 ? TOO_LARGE : `The service could not answer (error ${status}).` };
}

async function send(method, path, body) {
  const isJson = body !== undefined && !(body instanceof FormData);
  const key = keyHeader();
  const headers = isJson ? { ...key, "Content-Type": "application/json" } : key;
  const response = await fetch(path, {
    method,
    headers,
    body: isJson ? JSON.stringify(body) : body,
  }).catch(() => {
    throw new ApiError(0);
  });
  if (response.status === 401) {
    await askForKey(key);
    return send(method, path, body);
  }
  if (!response.ok) throw new ApiError(response.status, await response.text());
  return response;
}

export const get = async (path) => (await send("GET", path)).json();
export const getBlob = async (path) => (await send("GET", path)).blob();
export const put = async (path, body) => (await send("PUT", path, body)).json();
export const patch = async (path, body) => (await send("PATCH", path, body)).json();
export const remove = (path) => send("DELETE", path);

/** A wrong key is refused in mid-upload, which a browser reports as a lost connection. */
const checkKey = () => get("datasets?limit=1");

export async function post(path, body) {
  if (body instanceof FormData) await checkKey();
  return (await send("POST", path, body)).json();
}

/** One header of an answer, whose body is not fetched. */
export async function getHeader(path, name) {
  const response = await send("GET", path);
  await response.body.cancel();
  return response.headers.get(name);
}

/** Like `get`, but null for something that has been deleted. */
export const getIfPresent = (path) =>
  get(path).catch((error) => (error.status === 404 ? null : Promise.reject(error)));

export const getPage = (path, cursor) =>
  get(`${path}${path.includes("?") ? "&" : "?"}cursor=${encodeURIComponent(cursor)}`);

/** Every item of a list, however many pages that takes. */
export async function getAll(path) {
  let page = await get(path);
  const { items } = page;
  while (page.next !== null) {
    page = await getPage(path, page.next);
    items.push(...page.items);
  }
  return items;
}

/** Post a form and report the fraction sent, which `fetch` cannot do. */
export async function upload(path, form, onProgress, signal) {
  await checkKey();
  signal.throwIfAborted();
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", path);
    for (const header of Object.entries(keyHeader())) request.setRequestHeader(...header);
    request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    request.onerror = () => reject(new ApiError(0));
    request.onabort = () => reject(signal.reason);
    request.onload = () =>
      request.status < 300
        ? resolve(JSON.parse(request.responseText))
        : reject(new ApiError(request.status, request.responseText));
    signal.addEventListener("abort", () => request.abort());
    request.send(form);
  });
}
