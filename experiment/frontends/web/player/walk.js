// The participant's place in the plan. Going through their entries finds it again after a reload.

/** @import { Criterion, Entry, Node, Plan, Question } from "./types.js" */

// Where a step ends. Every other place is a node.
export const END = -1, WRONG = -2, RIGHT = -3;
export const BACK = "back"; // an edge

/**
 * The edge that an answer takes.
 * @param {Question | undefined} question
 * @param {string} given
 */
export function edgeOf(question, given) {
  if (!question) return given;
  return question.expected && given !== question.expected ? "wrong" : "";
}

const sum = (/** @type {number[]} */ numbers) => numbers.reduce((a, b) => a + b, 0);

/** @param {number[]} scores @param {Criterion} criterion */
function isMet(scores, { block, span, scored, needed }) {
  if (scores.length < span || scores.length % block) return false;
  for (let end = scores.length; end > scores.length - span; end -= scored) {
    if (sum(scores.slice(end - scored, end)) < needed) return false;
  }
  return true;
}

export class Walk {
  #part = 0;
  #step = 0;
  #isAnswered = false; // whether anything in this step is
  /** @type {number[]} */
  #scores = [];
  /** The answers to this step's questions, by their nodes. @type {Map<number, string>} */
  #answers = new Map();
  /** The latest visit that has begun. */
  visit = 0;
  /** In this step. */
  quizFailures = 0;
  hasStopped = false;

  /** @param {Plan} plan @param {Entry[]} entries */
  constructor(plan, entries) {
    this.plan = plan;
    this.place = plan.parts[0].steps[0];
    for (const entry of entries) {
      if (entry.kind === "sitting") {
        this.resume();
        this.visit = entry.visit;
      } else if (entry.kind === "stop") {
        this.hasStopped = true;
      } else if (entry.kind !== "note") {
        while (!this.node.logged) this.#pass();
        if (entry.kind === "text") this.follow(edgeOf(this.#question, entry.text), entry);
        else this.follow(entry.kind === "key" ? entry.key : BACK, entry);
      }
    }
    this.resume();
  }

  get node() {
    return this.plan.nodes[this.place];
  }

  get #question() {
    return this.plan.pages[this.node.page ?? -1]?.question;
  }

  /** To this question, if the person has turned back to it. */
  get answer() {
    return this.#answers.get(this.place);
  }

  get beginsStep() {
    return this.place === this.plan.parts[this.#part].steps[this.#step];
  }

  /** The share of this visit's steps that are done, if no criterion is met early. */
  get progress() {
    const lengths = this.plan.parts.map(({ visit, steps }) =>
      visit === this.visitDue ? steps.length : 0
    );
    return (sum(lengths.slice(0, this.#part)) + this.#step) / sum(lengths);
  }

  /** Infinity once nothing is left. */
  get visitDue() {
    return this.plan.parts[this.#part]?.visit ?? Infinity;
  }

  get reminders() {
    const part = this.plan.parts[this.#part];
    return this.#step >= part.n_opening ? part.reminders : [];
  }

  /** @param {string} edge @param {Entry | null} entry What was logged, if anything. */
  follow(edge, entry = null) {
    const part = this.plan.parts[this.#part];
    this.#isAnswered ||= Boolean(entry);
    this.quizFailures += Number(edge === "wrong");
    if (entry?.kind === "text" && !this.#question?.expected) {
      this.#answers.set(this.place, entry.text);
    }
    this.place = this.node.on[edge];
    if (this.place >= 0) return;
    if (this.place !== END) this.#scores.push(Number(this.place === RIGHT));
    const hasPassed = this.place !== END && part.criterion && isMet(this.#scores, part.criterion);
    this.#step += 1;
    [this.#isAnswered, this.quizFailures, this.#answers] = [false, 0, new Map()];
    if (hasPassed || this.#step === part.steps.length) {
      [this.#part, this.#step, this.#scores] = [this.#part + 1, 0, []];
    }
    this.place = this.plan.parts[this.#part]?.steps[this.#step];
  }

  #pass() {
    this.follow("space" in this.node.on ? "space" : Object.keys(this.node.on)[0]);
  }

  /**
   * As in the lab: feedback is not shown again, a rating is still asked, a quiz restarts, and
   * questions go on at the first that has no answer.
   */
  resume() {
    while (this.#isAnswered && !this.node.logged) this.#pass();
    while (this.#answers.has(this.place)) this.place = this.node.on[""];
    if (this.#isAnswered && this.#question?.expected) {
      this.place = this.plan.parts[this.#part].steps[this.#step];
      this.#isAnswered = false;
    }
  }
}
