// Reviewing. Stories are fetched ahead and answers are sent behind, so a key waits for neither.

import "./console.js";
import { Outbox, randomName } from "./outbox.js";
import { ask, folded, notices } from "./requests.js";

const $ = (selector) => document.querySelector(selector);
const words = $("#review").dataset;
const NONE = "(none)";
const KEYS = "1234567890qwertyiopadfgh";
const [AHEAD, OFFERED, LISTED, RETRY, RENEW] = [12, 10, 6, 3000, 60_000];

const reviewer = (sessionStorage.reviewer ??= randomName());
const outbox = new Outbox(words.project, showAnswers);
const buttons = new Map([...$("#choices").children].map((each) => [each.dataset.topic, each]));
const commonest = [...buttons.keys()].sort((a, b) => buttons.get(b).dataset.labels - buttons.get(a).dataset.labels);
const isLong = buttons.size > KEYS.length;
const queue = []; // the first is on show
const answered = new Map(); // stories by their answers, for undoing
const skipped = [];
const picked = new Set();
let isFetching = false;
let fetchedAt = 0;

const isSeveral = () => $("#several").ariaPressed === "true";

async function fetchMore() {
  if (isFetching || !buttons.size) return;
  isFetching = true;
  const count = queue.length > AHEAD / 2 ? 0 : AHEAD - queue.length;
  const holding = [...queue, ...outbox.owed].map((each) => each.key).slice(0, 200);
  const skipping = [...skipped.slice(-5000), ...outbox.owed.map((each) => each.key)];
  let state = "#finished";
  try {
    const page = await ask("/review", { reviewer, count, audit: Boolean(words.audit), holding, skipping });
    for (const article of page.querySelectorAll("article")) {
      const story = { ...JSON.parse(article.dataset.story), article };
      if (!queue.some((each) => each.key === story.key)) queue.push(story);
    }
  } catch (error) {
    state = "#stalled";
    $("#stalled p").textContent = error.message;
  }
  [isFetching, fetchedAt] = [false, Date.now()];
  if (!$("#story").firstChild) showStory(state);
}

function showStory(state = "#loading") {
  const story = queue[0];
  for (const each of ["#loading", "#stalled", "#finished"]) $(each).hidden = Boolean(story) || each !== state;
  $("#story").replaceChildren(...(story ? [story.article] : []));
  picked.clear();
  $("#search").value = "";
  showChoices();
  story?.article.focus({ preventScroll: true });
  if (story && story.article.getBoundingClientRect().top < 0) story.article.scrollIntoView();
}

// A topic keeps its key from story to story, while there are keys enough.
function showChoices() {
  const { top = [], guess = [], audit = true } = queue[0] ?? {};
  const search = folded($("#search").value.trim());
  const likely = search ? commonest.filter((name) => folded(name).includes(search)) : [...picked, ...top, ...commonest];
  const names = isLong ? [...new Set(likely)].filter((name) => buttons.has(name)).slice(0, OFFERED) : [...buttons.keys()];
  const offered = names.map((name, at) => {
    const button = Object.assign(buttons.get(name), { hidden: false, disabled: !queue[0] });
    button.dataset.key = button.firstChild.textContent = KEYS[at];
    button.className = guess.includes(name) ? "guessed" : "";
    button.ariaPressed = isSeveral() ? picked.has(name) : null;
    return button;
  });
  if (offered.length !== $("#choices").children.length || offered.some((each, at) => each !== $("#choices").children[at])) {
    $("#choices").replaceChildren(...offered);
  }
  $("#accept span").textContent = $("#accept").dataset[picked.size || (audit && isSeveral()) ? "save" : "agree"];
  $("#accept").disabled = !picked.size && audit;
  $("#none").disabled = $("#skip").disabled = !queue[0];
}

function showAnswers() {
  const { answers, owed, problem } = outbox;
  const listed = answers.filter((each, at) => at >= answers.length - LISTED || each.state === "refused");
  $("#answers").replaceChildren(...listed.reverse().map(answerRow));
  $("#counted").textContent = words.counted.replace("{count}", answers.filter((each) => each.state === "saved").length);
  const refused = listed.find((each) => each.cause && answers.indexOf(each) >= answers.length - LISTED);
  const warning = problem ? `${words.unsaved.replace("{count}", owed.length)} ${problem}` : refused ? `${refused.title}: ${refused.cause}` : "";
  if ($("#unsaved").textContent !== warning) $("#unsaved").textContent = warning;
  $("#unsaved").hidden = !warning;
}

function answerRow(answer) {
  const row = $("#review template").content.firstChild.cloneNode(true);
  const named = (labels) => labels.map((name) => (name === NONE ? words.none : name)).join(", ");
  const replaced = answer.state === "saved" && answer.before?.length && words.replaced.replace("{labels}", () => named(answer.before));
  row.dataset.state = answer.state;
  row.querySelector("p").textContent = answer.title;
  row.querySelector(".chip").textContent = named(answer.labels);
  row.querySelector("small").textContent = replaced || words[answer.state];
  Object.assign(row.querySelector("button"), { hidden: !canUndo(answer), onclick: () => undo(answer), ariaLabel: `${notices.dataset.undo}: ${answer.title}` });
  return row;
}

const canUndo = (answer) => ["saving", "waiting", "saved"].includes(answer.state);

function advance(labels) {
  const story = queue.shift();
  if (labels) answered.set(outbox.add(story, labels), story);
  else skipped.push(story.key);
  showStory();
  if (queue.length <= AHEAD / 2) fetchMore();
}

function undo(answer) {
  if (!answer) return;
  outbox.undo(answer);
  if (!answered.has(answer)) return;
  queue.unshift(answered.get(answer));
  showStory();
}

$("#choices").onclick = ({ target }) => {
  const name = target.closest("button")?.dataset.topic;
  if (!name) return;
  if (!isSeveral()) return advance([name]);
  if (!picked.delete(name)) picked.add(name);
  if ($("#search").value) queue[0].article.focus({ preventScroll: true });
  $("#search").value = "";
  showChoices();
};
$("#accept").onclick = () => advance(picked.size ? [...picked] : queue[0].guess.length ? queue[0].guess : [NONE]);
$("#none").onclick = () => advance([NONE]);
$("#skip").onclick = () => advance();
$("#undo").onclick = () => undo(outbox.answers.findLast(canUndo));
$("#several").onclick = () => {
  $("#several").ariaPressed = sessionStorage.several = !isSeveral();
  showStory();
};
$("#search").oninput = showChoices;

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || event.repeat) return;
  const key = event.key.toLowerCase();
  let action = [...document.querySelectorAll("#chooser [data-key]")].find((each) => each.dataset.key === key);
  if (event.target === $("#search")) {
    if (key === "escape") queue[0]?.article.focus();
    action = key === "enter" && $("#search").value && $("#choices button");
  } else if (key === "enter" && event.target.closest("a, button:focus-visible")) {
    return;
  } else if (key === "/" && isLong) {
    event.preventDefault();
    $("#search").focus();
  }
  if (!action) return;
  event.preventDefault();
  action.click();
});

addEventListener("beforeunload", (event) => outbox.problem && event.preventDefault());
setInterval(() => (queue.length <= AHEAD / 2 || Date.now() > fetchedAt + RENEW) && !document.hidden && fetchMore(), RETRY);

$("#search").parentNode.hidden = !isLong;
$("#several").ariaPressed = sessionStorage.several ?? false;
showStory();
fetchMore();
outbox.send();
