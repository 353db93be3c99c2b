// Pages as HTML: documents, questions, and the messages that begin and end a sitting.

/** @import { Ending, Landing, Page } from "./types.js" */

import { documentOf, element, filled } from "./elements.js";
import { Field } from "./fields.js";
import { nameOf } from "./keys.js";
import { BACK } from "./walk.js";

const find = (
  /** @type {string} */ selector,
) => /** @type {HTMLElement} */ (document.querySelector(selector));
const COMPOSING = 229; // Safari's key code for the Enter that confirms a word in an input method

export class Paper {
  #main = find("main");
  #listening = new AbortController();
  /** The addresses of the landing's pictures, once they are loaded. @type {string[]} */
  pictures = [];

  /** @param {Landing} landing */
  constructor(landing) {
    const { labels, look } = this.landing = landing;
    Object.assign(document.documentElement, { lang: look.language, dir: look.is_rtl ? "rtl" : "" });
    document.body.classList.toggle("own-font", look.has_own_font);
    document.title = find("h1").textContent = labels.title;
    find("progress").setAttribute("aria-label", labels.progress);
    find("header").hidden = false;
  }

  /** @param {number} share Of this visit. */
  set progress(share) {
    find("progress").setAttribute("value", `${share}`);
  }

  /** @param {boolean} isShown If not, the canvas is. */
  set isShown(isShown) {
    find("#paper").hidden = !isShown;
    find("canvas").hidden = isShown;
  }

  /** @param {Node[]} parts @param {string} awaits @param {number[]} number */
  #put(parts, awaits = "", [number, count] = [1, 1]) {
    this.#listening.abort();
    this.#listening = new AbortController();
    find("header span").textContent = count > 1 ? `${number} / ${count}` : "";
    this.#main.replaceChildren(...parts);
    this.#main.dataset.awaits = awaits;
    this.isShown = true;
    this.#main.focus({ preventScroll: true }); // so that a screen reader begins at the new text
    scrollTo(0, 0);
  }

  /** @param {string} name @param {Record<string, string>} values */
  #message(name, values = {}) {
    return documentOf(this.landing.messages[name], this.pictures, values);
  }

  /** @param {string[]} names Of the messages to show while something is awaited. */
  wait(...names) {
    this.#put([element("div", { role: "status" }, ...names.map((name) => this.#message(name)))]);
  }

  /**
   * Shows a page until it is turned. Gives the key that went on, BACK, or an answer.
   * @param {Page} page
   * @param {{ pictures: string[], canGoBack?: boolean, answer?: string, links?: string[] }} how
   * @returns {Promise<{ edge: string } | { text: string }>}
   */
  show(page, { pictures, canGoBack = false, answer = "", links = [] }) {
    const text = Object.assign(documentOf(page.html, pictures), { id: "question" });
    const field = page.question && new Field(page.question, answer), { labels } = this.landing;
    const back = element("button", {}, labels.back);
    const next = element("button", { class: "forward" }, labels.next);
    const buttons = [...(canGoBack ? [back] : []), ...(page.key === "space" ? [next] : [])];
    const parts = [text, ...field?.parts ?? [], element("div", { class: "buttons" }, ...buttons)];
    this.#put([...parts, ...this.#earlier(links)], field ? "answer" : page.key, page.number);
    field?.typing?.focus({ preventScroll: true });
    return new Promise((resolve) => {
      const leave = (/** @type {{ edge: string } | { text: string }} */ given) => {
        this.#listening.abort();
        this.#main.dataset.awaits = "";
        resolve(given);
      };
      const goOn = () => {
        const text = field?.answer();
        if (text !== null) leave(text === undefined ? { edge: page.key } : { text });
      };
      // The second click of a double click would land on the next page's button.
      back.addEventListener("click", (click) => click.detail > 1 || leave({ edge: BACK }));
      next.addEventListener("click", (click) => click.detail > 1 || goOn());
      addEventListener("keydown", (event) => {
        const key = nameOf(event), isEnter = event.key === "Enter";
        if (event.repeat && (isEnter || !field?.typing && event.code === "Space")) {
          return event.preventDefault();
        }
        if (event.isComposing || event.keyCode === COMPOSING || isNative(event)) return;
        const isScrolling = key === "space" && next.getBoundingClientRect().top > innerHeight;
        if (isEnter ? page.key === "space" : !field && key === page.key && !isScrolling) {
          event.preventDefault();
          goOn();
        } else if (!field && key === "left" && canGoBack) leave({ edge: BACK });
        else if (!(event.ctrlKey || event.metaKey || event.altKey)) field?.takeShortcut(event);
      }, this.#listening);
    });
  }

  /** They open in a new tab, since the person may have more to do here. @param {string[]} links */
  #earlier(links) {
    return links.flatMap((href, index) => {
      const words = filled(this.landing.labels.earlier_link, { visit: `${index + 1}` });
      const link = element("a", { href, target: "_blank", rel: "noopener noreferrer" }, words);
      return href ? [element("p", { class: "hint" }, link)] : [];
    });
  }

  /** The last page of a sitting. @param {Ending} ending @param {string[]} pictures The plan's. */
  end({ farewell = "", messages, link = "", links = [], secondsToWait = 0, leavesIn }, pictures) {
    const { labels, look, recruiter } = this.landing, address = link ? new URL(link) : null;
    const code = recruiter === "Prolific" && address?.searchParams.get("cc") || "";
    const minute = Math.ceil((Date.now() / 1000 + secondsToWait) / 60);
    const when = new Date(60_000 * minute);
    const values = {
      code,
      hours: `${Math.ceil(secondsToWait / 3600)}`,
      time: when.toLocaleString(look.language, { dateStyle: "full", timeStyle: "short" }),
    };
    const names = [...messages, ...code ? ["code"] : []];
    const words = filled(labels.return_link, { recruiter: recruiter || address?.host || "" });
    const button = element("a", { href: link, class: "forward" }, words);
    this.#put([
      documentOf(farewell, pictures),
      ...names.map((name) => this.#message(name, values)),
      ...link ? [element("div", { class: "buttons" }, button)] : [],
      ...this.#earlier(links),
    ], "nothing");
    if (!link || leavesIn === undefined) return;
    const timer = setTimeout(() => location.assign(link), 1000 * leavesIn);
    this.#listening.signal.onabort = () => clearTimeout(timer);
    addEventListener("keydown", (event) => {
      if (nameOf(event) === "space") location.assign(link);
    }, this.#listening);
  }
}

/** Whether the element with the focus has its own use for this key. @param {KeyboardEvent} event */
function isNative({ target, key, ctrlKey, metaKey }) {
  if (target instanceof HTMLTextAreaElement) {
    return !(key === "Enter" && (ctrlKey || metaKey || !target.value));
  }
  if (target instanceof HTMLButtonElement) return key === "Enter" || key === " ";
  return target instanceof HTMLAnchorElement && key === "Enter";
}
