// All that the participant sees in a real browser: pages on the paper, and trials on the canvas.

/** @import { Drawings, Ending, Entry, Host, Landing, Node, Showing } from "./types.js" */

import { retry } from "./delivery.js";
import { Painter } from "./painter.js";
import { Paper } from "./paper.js";
import { measureFramePeriod, Presenter } from "./presenter.js";
import { Speaker } from "./speaker.js";
import { BACK, edgeOf } from "./walk.js";

const MOST_NOTES = 100, PICTURES_AT_ONCE = 6;
const PATIENCE = 8000; // milliseconds, after which a wait is explained
// WebKit on Linux keeps that key for itself in full screen, so the page would never see it.
const F_LEAVES_FULL_SCREEN = /X11.*Version\/.*Safari/.test(navigator.userAgent);
const windowPixels = () => [innerWidth, innerHeight];

export class View {
  #hasEnded = false;
  #isWaiting = false;
  #hadFullScreen = false;
  #framePeriod = 0;
  /** @type {string[]} */
  #pictures = [];
  /** @type {Presenter | undefined} */
  #presenter;

  /** @param {Host} host @param {Landing} landing */
  constructor(host, landing) {
    this.host = host;
    this.landing = landing;
    this.paper = new Paper(landing);
    addEventListener("fullscreenchange", () => {
      this.#hadFullScreen ||= Boolean(document.fullscreenElement);
    });
  }

  /** @template T @param {Promise<T>} work */
  async waitFor(work, message = "loading") {
    const say = (/** @type {string[]} */ ...names) => this.#hasEnded || this.paper.wait(...names);
    this.#isWaiting = true;
    say(message);
    const timer = setTimeout(() => say(message, "slow"), PATIENCE);
    return await work.finally(() => {
      clearTimeout(timer);
      this.#isWaiting = false;
    });
  }

  /** Fetches all that these screens and pages need. @param {Drawings} drawings */
  async load(drawings) {
    const fetched = (/** @type {string} */ address) => retry(() => this.host.file(address));
    if (!this.#framePeriod) {
      const font = await (await fetched("font")).arrayBuffer();
      document.fonts.add(await new FontFace("study", font).load());
      this.#framePeriod = await measureFramePeriod();
    }
    const blobs = [];
    for (let first = 0; first < drawings.pictures.length; first += PICTURES_AT_ONCE) {
      const batch = drawings.pictures.slice(first, first + PICTURES_AT_ONCE);
      blobs.push(...await Promise.all(batch.map(fetched)));
    }
    this.#pictures = blobs.map((blob) => URL.createObjectURL(blob));
    if (drawings === this.landing) this.paper.pictures = this.#pictures;
    const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector("canvas"));
    const painter = new Painter(canvas, this.landing.look, drawings, blobs);
    this.#presenter = new Presenter(painter, this.#framePeriod);
    const sounds = [...drawings.screens, ...drawings.pages].flatMap(({ sound }) => sound ?? []);
    if (sounds.length) await (this.#presenter.speaker = new Speaker()).load(sounds, blobs);
  }

  /**
   * Shows a node of what was last loaded. Gives any entry to log, and the edge that it takes.
   * @param {Node} node @param {Showing} showing
   * @returns {Promise<[Entry | null, string]>}
   */
  async show(node, { progress, answer, links, beginsStep, wantsFullScreen } = {}) {
    const presenter = /** @type {Presenter} */ (this.#presenter);
    if (this.#hasEnded) await new Promise(() => {});
    if (progress !== undefined) this.paper.progress = progress;
    if (node.page === undefined) {
      if (beginsStep) await this.#askForFullScreenAgain();
      const entry = await presenter.show(
        node,
        () => this.paper.isShown = this.#hasEnded || this.#isWaiting,
      );
      return [node.logged ? entry : null, entry.key];
    }
    const page = presenter.painter.drawings.pages[node.page];
    const how = { pictures: this.#pictures, canGoBack: BACK in node.on, answer, links };
    if (page.sound !== undefined) presenter.speaker?.repeat(page.sound);
    const given = await this.paper.show(page, how);
    presenter.speaker?.stop();
    if (wantsFullScreen) await this.fillScreen();
    if ("text" in given) return [{ kind: "text", ...given }, edgeOf(page.question, given.text)];
    // Turning back from a quiz changes nothing that is stored.
    const isLogged = page.question && !page.question.expected;
    return [isLogged ? { kind: "back" } : null, given.edge];
  }

  /** A browser grants it only just after a key or a click. */
  async fillScreen() {
    if (document.fullscreenElement || F_LEAVES_FULL_SCREEN) return;
    this.#hadFullScreen = false; // so that a browser which refuses is not asked at every trial
    const granted = document.documentElement.requestFullscreen?.().catch(console.warn);
    await Promise.race([granted, new Promise((resolve) => setTimeout(resolve, 2000))]);
  }

  async #askForFullScreenAgain() {
    if (!this.#hadFullScreen || document.fullscreenElement) return;
    const page = { html: this.landing.messages.full_screen, key: "space", number: [1, 1] };
    await this.paper.show(page, { pictures: this.paper.pictures });
    await this.fillScreen();
  }

  /** Nothing is shown after the first of these. @param {Ending} ending */
  end(ending) {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    this.#presenter?.stop();
    if (document.fullscreenElement) document.exitFullscreen();
    this.paper.progress = ending.farewell === undefined ? 0 : 1;
    this.paper.end(ending, this.#pictures);
  }

  describeDisplay() {
    const [, name = "other", version = ""] = ["Firefox", "Edg", "Chrome", "Version"]
      .map((mark) => new RegExp(`(${mark})/(\\d+)`).exec(navigator.userAgent)).find(Boolean) ?? [];
    return {
      browser: `${{ Version: "Safari", Edg: "Edge" }[name] ?? name} ${version}`.trim(),
      window_pixels: windowPixels(),
      full_screen: Boolean(document.fullscreenElement),
      refresh_hz: Math.round(1000 / Math.max(this.#framePeriod, 1)),
    };
  }

  /**
   * Notes what happens to the window until the result is aborted, and warns against closing it
   * while answers are unsent.
   * @param {(entry: Entry) => Promise<void>} record @param {() => boolean} isAllSent
   */
  watchWindow(record, isAllSent) {
    const watching = new AbortController();
    let count = 0, settling = 0;
    const note = (/** @type {string} */ event) => {
      if (watching.signal.aborted || this.#hasEnded || count++ >= MOST_NOTES) return;
      record({ kind: "note", event, window_pixels: windowPixels() });
    };
    addEventListener("blur", () => note("focus lost"));
    addEventListener("fullscreenchange", () => {
      if (!document.fullscreenElement) note("full screen left");
    });
    addEventListener("resize", () => {
      clearTimeout(settling);
      settling = setTimeout(() => note("resized"), 500);
    });
    addEventListener("beforeunload", (event) => {
      if (!isAllSent() && !this.#hasEnded) event.preventDefault();
    });
    return watching;
  }
}
