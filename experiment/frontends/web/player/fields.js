// The part of a page that takes an answer: radio buttons, a line for a number, or a text area.

/** @import { Question } from "./types.js" */

import { readAnswer } from "./answers.js";
import { element } from "./elements.js";

const MOST_IN_ONE_COLUMN = 8;
const DESCRIBED = { "aria-labelledby": "question", "aria-describedby": "ends hint objection" };
/** @type {Record<string, string>} */
const KEYS = { comma: ",", period: ".", slash: "/", semicolon: ";" };

export class Field {
  #objection = element("p", { id: "objection", class: "objection", role: "alert" });
  #mayBeSkipped = false;
  /** @type {HTMLInputElement[]} */
  #options = [];
  /** @type {HTMLInputElement | HTMLTextAreaElement | null} */
  typing = null;

  /** @param {Question} question @param {string} answer Given before the person turned back. */
  constructor(question, answer) {
    this.question = question;
    const control = question.choices.length ? this.#choices(answer) : this.#typed(answer);
    const [low, high] = question.ends, last = question.choices.length;
    const ends = [low && `1 = ${low}`, high && `${last} = ${high}`];
    this.parts = [
      control,
      element("div", { id: "ends", class: "ends" }, ...ends.map((end) => element("span", {}, end))),
      element("p", { id: "hint", class: "hint" }, question.hint),
      this.#objection,
    ];
    control.addEventListener("input", () => this.#object(""));
  }

  /** @param {string} answer */
  #choices(answer) {
    const { choices, kind } = this.question;
    const labels = choices.map((choice, index) => {
      const option = element("input", { type: "radio", name: "answer", value: `${index + 1}` });
      option.checked = option.value === answer;
      this.#options.push(option);
      return element("label", {}, option, element("bdi", {}, choice));
    });
    const layout = kind === "scale" ? "scale" : choices.length > MOST_IN_ONE_COLUMN ? "many" : "";
    const group = { role: "radiogroup", class: `options ${layout}`, ...DESCRIBED };
    return element("div", group, ...labels);
  }

  /** @param {string} answer */
  #typed(answer) {
    const plain = { autocomplete: "off", ...DESCRIBED };
    this.typing = this.question.kind === "text"
      ? element("textarea", { rows: "5", dir: "auto", ...plain })
      : element("input", { type: "text", dir: "ltr", ...plain });
    this.typing.value = answer;
    return this.typing;
  }

  /** Selects the option whose letter this is, wherever it lies on the keyboard.
   * @param {KeyboardEvent} event */
  takeShortcut(event) {
    const key = event.key.toLowerCase().replace("arrow", "");
    const option = this.#options[this.question.shortcuts.findIndex((s) => (KEYS[s] ?? s) === key)];
    if (!option) return;
    event.preventDefault();
    option.click();
    option.focus();
  }

  /** Null if it cannot be taken, and then the page says why. */
  answer() {
    const given = this.typing?.value ?? this.#options.find((option) => option.checked)?.value;
    const { answer, objection } = readAnswer(this.question, given ?? "");
    if (!objection || (objection === "confirm_skip" && this.#mayBeSkipped)) return answer;
    this.#object(objection);
    this.#objection.scrollIntoView({ block: "nearest" });
    return null;
  }

  /** @param {string} name */
  #object(name) {
    this.#mayBeSkipped = name === "confirm_skip";
    this.#objection.textContent = this.question.objections[name] ?? "";
  }
}
