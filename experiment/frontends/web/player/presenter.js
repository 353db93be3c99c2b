// Showing one screen at a time, and telling which key press counts.

/** @import { KeyEntry, Node, Screen } from "./types.js" */
/** @import { Painter } from "./painter.js" */

import { nameOf } from "./keys.js";

const LATE = 1.5; // frame periods
const LOOK_AHEAD = 2; // screens

/** @returns {Promise<number>} */
const frame = () => new Promise(requestAnimationFrame);
const inSeconds = (/** @type {number} */ ms) => Math.round(ms * 1000) / 1e6;

/** In milliseconds, as are all times here. */
export async function measureFramePeriod() {
  /** @type {number[]} */
  const times = [];
  while (times.length < 12) times.push(await frame());
  return times.slice(1).map((time, n) => time - times[n]).sort((a, b) => a - b)[5];
}

/** @param {Screen} screen */
const shapesOf = (screen) =>
  [screen.scene, ...(screen.changes ?? []).map((change) => change[1])].flat();

export class Presenter {
  #lastEnded = 0;
  #lastRt = 0;
  #leftAt = -Infinity; // when a frame's callback last ended a screen
  #isStopped = false;
  /** @type {import("./speaker.js").Speaker | undefined} */
  speaker;

  /** @param {Painter} painter @param {number} framePeriod */
  constructor(painter, framePeriod) {
    this.painter = painter;
    this.framePeriod = framePeriod;
  }

  /**
   * Shows a node's screen, and gives the answer.
   * @param {Node} node @param {() => void} reveal Called in the frame that first draws it.
   */
  async show(node, reveal) {
    const screen = this.painter.drawings.screens[node.screen ?? -1];
    this.painter.prepare(this.#shapesFrom(node, LOOK_AHEAD));
    await this.painter.ready(shapesOf(screen));
    return this.#timed(this.#withWhatIsLeftOfTheMask(screen), node, reveal);
  }

  /** The screen that is being shown takes no more keys. */
  stop() {
    this.#isStopped = true;
    this.speaker?.stop();
    this.painter.canvas.dataset.awaits = "";
  }

  /** @param {Node} node @param {number} depth @returns {number[]} */
  #shapesFrom(node, depth) {
    const { nodes, screens } = this.painter.drawings;
    const next = depth ? [...new Set(Object.values(node.on))].filter((place) => place >= 0) : [];
    const ahead = next.flatMap((place) => this.#shapesFrom(nodes[place], depth - 1));
    return node.screen === undefined ? [] : [...shapesOf(screens[node.screen]), ...ahead];
  }

  /** A mask that began before the response has that much less to run. @param {Screen} screen */
  #withWhatIsLeftOfTheMask(screen) {
    if (!screen.mask) return screen;
    const { stimulus, seconds } = screen.mask;
    const left = Math.max(0, Math.min(seconds, stimulus + seconds - this.#lastRt));
    /** @type {[number, number[]][]} */
    const changes = [[left, []]];
    if (!screen.from_response) return { ...screen, seconds: left };
    return left ? { ...screen, changes } : { ...screen, scene: [], changes: [] };
  }

  /** @param {Screen} screen @param {Node} node @param {() => void} reveal
   * @returns {Promise<KeyEntry>} */
  async #timed(screen, node, reveal) {
    if (screen.seconds === 0) return { kind: "key", key: "", rt: null, onset: 0, late_frames: 0 };
    const { background, captions, changes = [] } = screen;
    const keys = Object.keys(node.on).filter(Boolean), { dataset } = this.painter.canvas;
    // What is drawn in a frame's callback has appeared by the next one, which is the onset.
    if (performance.now() - this.#leftAt > this.framePeriod / 4) await frame();
    this.painter.draw(background, screen.scene, captions);
    reveal();
    let flipped = await frame(), onset = flipped;
    if (screen.begins_trial) this.speaker?.stop();
    if (screen.sound !== undefined && this.speaker) {
      onset = performance.now() + this.speaker.play(screen.sound);
      while (flipped + this.framePeriod < onset) flipped = await frame();
    }
    const start = screen.from_response ? this.#lastEnded : onset;
    const end = start + 1000 * (screen.seconds ?? Infinity), ahead = 1.5 * this.framePeriod;
    // A deadline runs in full, to miss no response.
    const leave = keys.length ? end : end - ahead;
    const listening = new AbortController();
    /** @type {Promise<KeyboardEvent>} */
    const pressed = new Promise((resolve) =>
      addEventListener("keydown", (event) => {
        if (this.#isStopped || !keys.includes(nameOf(event))) return;
        event.preventDefault();
        if (onset <= event.timeStamp && event.timeStamp <= end) resolve(event);
      }, listening)
    );
    dataset.awaits = keys.join(" ");
    let lateFrames = 0, drawn = "", event;
    while (!event && flipped < leave) {
      const due = changes.filter(([after]) => flipped + ahead >= onset + 1000 * after);
      const state = `${due.length} ${innerWidth} ${innerHeight}`;
      if (state !== drawn && (drawn || due.length)) {
        this.painter.draw(background, due.at(-1)?.[1] ?? screen.scene, captions);
      }
      drawn = state;
      const next = await Promise.race([pressed, frame()]);
      if (typeof next !== "number") event = next;
      else {
        lateFrames += Number(next - flipped > LATE * this.framePeriod);
        flipped = next;
      }
    }
    listening.abort();
    dataset.awaits = "";
    this.#lastEnded = event?.timeStamp ?? end;
    this.#leftAt = event ? -Infinity : performance.now();
    const rt = event ? inSeconds(event.timeStamp - onset) : null;
    this.#lastRt = rt ?? this.#lastRt;
    const key = event ? nameOf(event) : "";
    return { kind: "key", key, rt, onset: inSeconds(onset), late_frames: lateFrames };
  }
}
