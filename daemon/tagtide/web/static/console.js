// Sends each form with `data-api` to the API, says what came of it, and shows the page anew.

import { Failure, ask, element, folded, localTimes, notices, upload } from "./requests.js";

const words = notices.dataset;
const REFRESH = 5000;

function notice(content, { failed = false, closes = true, undo } = {}) {
  const made = element("div", { className: failed ? "card problem" : "card" }, content);
  if (failed) made.role = "alert";
  if (closes) {
    const button = (text, onclick) => element("button", { className: "small", onclick }, text);
    const close = button(words.close, () => made.remove());
    made.append(element("div", { className: "row" }, ...(undo ? [button(words.undo, undo)] : []), close));
    made.dataset.over = "";
  }
  clearNotices();
  notices.append(made);
  return made;
}

function clearNotices() {
  for (const old of notices.querySelectorAll("[data-over]")) old.remove();
}

async function attempt(work) {
  try {
    await work();
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    notice(error.message, { failed: true });
  }
}

async function show(address, isWanted = () => true) {
  const page = await ask(address || location.href);
  if (!isWanted()) return;
  if (address) history.replaceState(null, "", address);
  document.title = page.title;
  for (const part of ["main", ...(address ? ["nav"] : [])]) {
    document.querySelector(part).replaceWith(page.querySelector(part));
  }
}

// Whether the job went well. Its outcome is told even if the editor has gone on to another page.
async function follow(id) {
  const shown = notice("", { closes: false });
  sessionStorage.job = id;
  try {
    for (;;) {
      const report = (await ask(`/job?id=${id}`)).querySelector("[data-state]");
      const state = report.dataset.state;
      if (state !== "running") {
        delete sessionStorage.job;
        notice(report, { failed: state === "failed" });
        return state === "done";
      }
      shown.replaceChildren(report);
      shown.ariaBusy = "true";
    }
  } finally {
    shown.remove();
  }
}

function agreed(question, button) {
  const dialog = document.querySelector("dialog");
  dialog.querySelector("p").textContent = question;
  dialog.querySelector("[value=yes]").textContent = button.textContent;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

function valuesOf(form) {
  const values = JSON.parse(form.dataset.values ?? "{}");
  for (const [name, value] of new FormData(form)) {
    if (Array.isArray(values[name])) values[name].push(value);
    else if (form.elements[name].dataset?.split === undefined) values[name] = value;
    else values[name] = value.split(/[;；,，、\n]/).map((word) => word.trim()).filter(Boolean);
  }
  return values;
}

async function send(form) {
  const file = form.querySelector("[type=file]")?.files[0];
  if (!file) return ask(form.dataset.api, valuesOf(form));
  if (file.size > form.dataset.limit) throw new Failure(413, words.large);
  const progress = element("progress", { ariaLabel: words.uploading });
  const shown = notice(element("label", {}, words.uploading, progress), { closes: false });
  const query = new URLSearchParams({ ...valuesOf(form), name: file.name });
  return upload(`${form.dataset.api}?${query}`, file, progress).finally(() => shown.remove());
}

async function submit(form) {
  const { api, into, done, then } = form.dataset;
  const result = await send(form);
  if (into) return document.querySelector(into).replaceChildren(...result.body.children);
  const undo = () =>
    attempt(async () => {
      await ask("/v1/answers/undo", { id: result.id });
      notice(words.undone);
      await show();
    });
  if (!result.state) notice(done, { undo: api === "/v1/answers" && undo });
  else if (!(await follow(result.id))) return;
  await show(then);
  (document.querySelector(`[data-api="${api}"] input[required]`) ?? document.querySelector("main")).focus({ preventScroll: true });
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.dataset.api) return;
  event.preventDefault();
  const button = form.querySelector("button");
  const question = form.dataset.confirm || form.querySelector(":checked")?.dataset.confirm;
  if (question && !(await agreed(question, button))) return;
  clearNotices();
  button.disabled = true;
  await attempt(() => submit(form)).finally(() => (button.disabled = false));
});

document.addEventListener("input", ({ target }) => {
  if (!target.dataset.narrows) return;
  for (const each of document.querySelectorAll(target.dataset.narrows)) {
    each.hidden = !folded(each.textContent).includes(folded(target.value));
  }
});

// A page that follows the stream is left alone while someone is using it.
const isIdle = () => !document.hidden && !document.querySelector("main :is(:focus, details[open]), dialog[open]") && getSelection().isCollapsed;
let outage;
setInterval(async () => {
  if (!document.querySelector("main[data-live]") || !isIdle()) return;
  try {
    await show("", isIdle);
    outage?.remove();
  } catch (error) {
    if (!outage?.isConnected) outage = notice(error.message, { failed: true });
  }
}, REFRESH);

// A search of the tags goes on by itself, for as long as the page is open and nothing is found.
attempt(async () => {
  for (let onward; (onward = document.querySelector("[data-onward]")); ) {
    await show(onward.href, () => !document.querySelector("main input:focus"));
    if (onward.isConnected) break;
  }
});

localTimes(document);
document.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
for (const id of new Set([...words.jobs.split(" "), sessionStorage.job].filter(Boolean))) {
  attempt(() => follow(id));
  delete sessionStorage.job; // the server lists it for as long as it runs
}
