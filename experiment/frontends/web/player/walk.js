// The participant's place in the plan. Going through their entries finds it again after a reload.

/** @import { Criterion, Entry, Node, Plan, Question } from "./types.js" */

// Where a step ends. Every other place is a node.
export const END = -1, WRONG = -2, RIGHT = -3;

/**
 * The edge that an answer takes.
 * @param {Question | undefined} question
 * @param {string} given
 */
export function edgeOf(question, given) {
  if (!question) return given;
  return question.expected && given !== question.expected ? "wrong" : "";
}

/** @param {number[]} scores @param {Criterion} criterion */
function isMet(scores, { block, span, scored, needed }) {
  if (scores.length < span || scores.length % block) return false;
  for (let end = scores.length; end > scores.length - span; end -= scored) {
    if (scores.slice(end - scored, end).reduce((a, b) => a + b) < needed) return false;
  }
  return true;
}

export class Walk {
  #part = 0;
  #step = 0;
  #isAnswered = false; // whether anything in this step is
  /** @type {number[]} */
  #scores = [];
  /** The latest visit that has begun. */
  visit = 0;

  /** @param {Plan} plan @param {Entry[]} entries */
  constructor(plan, entries) {
    this.plan = plan;
    this.place = plan.parts[0].steps[0];
    for (const entry of entries) {
      if (entry.kind === "sitting") {
        this.resume();
        this.visit = entry.visit;
      } else if (entry.kind !== "note") {
        while (!this.node.logged) this.#pass();
        const { question } = plan.screens[this.node.screen];
        this.follow(edgeOf(question, entry.kind === "key" ? entry.key : entry.text));
      }
    }
    this.resume();
  }

  get node() {
    return this.plan.nodes[this.place];
  }

  /** Infinity once nothing is left. */
  get visitDue() {
    return this.plan.parts[this.#part]?.visit ?? Infinity;
  }

  get reminders() {
    const part = this.plan.parts[this.#part];
    return this.#step >= part.n_opening ? part.reminders : [];
  }

  /** @param {string} edge */
  follow(edge) {
    const part = this.plan.parts[this.#part];
    this.#isAnswered ||= Boolean(this.node.logged);
    this.place = this.node.on[edge];
    if (this.place >= 0) return;
    if (this.place !== END) this.#scores.push(Number(this.place === RIGHT));
    const hasPassed = this.place !== END && part.criterion && isMet(this.#scores, part.criterion);
    this.#step += 1;
    this.#isAnswered = false;
    if (hasPassed || this.#step === part.steps.length) {
      [this.#part, this.#step, this.#scores] = [this.#part + 1, 0, []];
    }
    this.place = this.plan.parts[this.#part]?.steps[this.#step];
  }

  #pass() {
    this.follow("space" in this.node.on ? "space" : Object.keys(this.node.on)[0]);
  }

  /** As in the lab: feedback is not shown again, a rating is still asked, and a quiz restarts. */
  resume() {
    while (this.#isAnswered && !this.node.logged) this.#pass();
    if (this.#isAnswered && this.plan.screens[this.node.screen].question) {
      this.place = this.plan.parts[this.#part].steps[this.#step];
      this.#isAnswered = false;
    }
  }
}
