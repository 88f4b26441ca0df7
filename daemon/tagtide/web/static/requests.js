// Asking the server, and showing what it sends.

export const notices = document.querySelector("#notices");

// Its message is for the editor. `status` is 0 if no answer came.
export class Failure extends Error {
  constructor(status = 0, advice = notices.dataset.offline) {
    super(advice);
    this.status = status;
  }
}

const PATIENCE = 60_000;

// Gives JSON from the API, and a document from a page. With `values` it is a POST.
export async function ask(address, values) {
  const sent = values && { method: "POST", body: JSON.stringify(values), headers: { "content-type": "application/json" } };
  let response, text;
  try {
    response = await fetch(address, { ...sent, signal: AbortSignal.timeout(PATIENCE) });
    text = await response.text();
  } catch {
    throw new Failure();
  }
  return understood(response.status, response.headers.get("content-type"), text);
}

export function upload(address, file, progress) {
  const request = new XMLHttpRequest(); // fetch tells nothing of an upload's progress
  request.upload.onprogress = (event) => (progress.value = event.loaded / event.total);
  request.open("POST", address);
  return new Promise((resolve, reject) => {
    request.onload = resolve;
    request.onerror = () => reject(new Failure());
    request.send(file);
  }).then(() => understood(request.status, request.getResponseHeader("content-type"), request.response));
}

function understood(status, type, text) {
  const json = type === "application/json" ? JSON.parse(text) : null;
  if (status >= 400) throw new Failure(json?.advice ? status : 0, json?.advice);
  return json ?? localTimes(new DOMParser().parseFromString(text, "text/html"));
}

export function localTimes(page) {
  const format = new Intl.DateTimeFormat(document.documentElement.lang, { dateStyle: "medium", timeStyle: "short" });
  for (const time of page.querySelectorAll("time")) time.textContent = format.format(new Date(time.dateTime));
  return page;
}

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const folded = (text) => text.normalize("NFKC").toLowerCase();
