// A reviewer's answers. Each stays in the browser's storage until the server has confirmed it,
// so neither a reload nor an outage drops one.

import { Failure, ask } from "./requests.js";

const RETRY = 2000;
const KEPT = 200;
const OWED = ["saving", "waiting", "undoing"];

export const randomName = () => crypto.getRandomValues(new Uint32Array(3)).join("-");

export class Outbox {
  problem = "";
  #sending = false;
  #retry;

  constructor(project, onChange) {
    this.prefix = `tagtide ${project} `;
    this.onChange = onChange;
    const owed = Object.keys(localStorage).filter((name) => name.startsWith(this.prefix));
    const settled = JSON.parse(sessionStorage[this.prefix] ?? "[]");
    const known = [...settled, ...owed.map((name) => JSON.parse(localStorage[name]))];
    this.answers = [...new Map(known.map((each) => [each.id, each])).values()].sort((a, b) => a.at - b.at);
  }

  get owed() {
    return this.answers.filter((each) => OWED.includes(each.state));
  }

  add({ key, source, audit, title }, labels) {
    const answer = { id: randomName(), at: Date.now(), key, source, audit, title, labels };
    this.answers.push(answer);
    this.#mark(answer, "saving");
    this.send();
    return answer;
  }

  undo(answer) {
    this.#mark(answer, "undoing");
    this.send();
  }

  // One at a time and in order, so that an undo never overtakes an answer.
  async send() {
    if (this.#sending) return;
    this.#sending = true;
    clearTimeout(this.#retry);
    try {
      for (let answer; (answer = this.owed[0]); ) await this.#deliver(answer);
    } catch (error) {
      this.problem = error.message;
      for (const each of this.owed) if (each.state === "saving") this.#mark(each, "waiting");
      this.#retry = setTimeout(() => this.send(), RETRY);
    }
    this.#sending = false;
    this.onChange();
  }

  async #deliver(answer) {
    const { id, key, source, audit, labels, state } = answer;
    const isUndo = state === "undoing";
    let outcome = isUndo ? "undone" : "saved";
    try {
      const given = await (isUndo ? ask("/v1/answers/undo", { id }) : ask("/v1/answers", { id, key, source, audit, labels }));
      Object.assign(answer, { stored: true, before: given.before, cause: "" });
    } catch (error) {
      if (!(error instanceof Failure && [400, 422].includes(error.status))) throw error;
      // Sending it again would not help. An answer that never arrived needs no undoing.
      if (!isUndo || answer.stored) [outcome, answer.cause] = [isUndo ? "saved" : "refused", error.message];
    }
    this.problem = "";
    if (isUndo || answer.state !== "undoing") this.#mark(answer, outcome);
  }

  #mark(answer, state) {
    answer.state = state;
    sessionStorage[this.prefix] = JSON.stringify(this.answers.slice(-KEPT));
    if (OWED.includes(state)) localStorage[this.prefix + answer.id] = JSON.stringify(answer);
    else localStorage.removeItem(this.prefix + answer.id);
    this.onChange();
  }
}
