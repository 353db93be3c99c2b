// People who take part through the player's own session code, with no browser, and meet mishaps.
// Usage: ADDRESS FIRST_SEED COUNT. Each line of output asks something of the test, which replies.

import { Refusal, retry } from "../experiment/frontends/web/player/delivery.js";
import { serverAt } from "../experiment/frontends/web/player/server.js";
import { runSitting } from "../experiment/frontends/web/player/session.js";
import { edgeOf } from "../experiment/frontends/web/player/walk.js";

const [address, firstSeed, count] = Deno.args;
const MOST_MOVES = 2000, MISHAPS_UNTIL = 150, SECOND_VISITS_KEY = "d";
const never = () => new Promise(() => {}), later = setTimeout;
globalThis.setTimeout = (callback) => later(callback, 2); // the player's pauses between tries
let hours = 0;

function ask(request) {
  console.log(JSON.stringify(request));
  const buffer = new Uint8Array(1000);
  return JSON.parse(new TextDecoder().decode(buffer.subarray(0, Deno.stdin.readSync(buffer))));
}

function letTimePass(added) {
  hours += added;
  ask({ do: "wait", hours: added });
}

function randomStream(seed) {
  let state = seed + 1;
  const next = () => (state = state * 48271 % 2147483647) / 2147483647;
  for (let warming = 0; warming < 5; warming++) next();
  return next;
}

class Browser {
  tables = { tickets: new Map(), entries: new Map() };
  cookie = "";
  network = "up";
  tab = null;

  entries(log) {
    const found = [];
    for (let key; this.tables.entries.has(key = JSON.stringify([log, found.length]));) {
      found.push(this.tables.entries.get(key));
    }
    return found;
  }

  write(changes) {
    for (const [table, key, value] of changes) {
      if (value === undefined) this.tables[table].delete(JSON.stringify(key));
      else this.tables[table].set(JSON.stringify(key), value);
    }
  }

  open(link) {
    if (this.tab) this.tab.isClosed = true;
    this.network = "up";
    return this.tab = new Tab(this, new URL(link, address));
  }
}

/** It stands in for the player's view. `state` is what the person would now see. */
class Tab {
  isClosed = false;
  #isWaiting = false;
  state = null;
  note = () => {};
  isAllSent = () => false;

  constructor(browser, link) {
    const whileOpen = (work) => async (...given) => this.isClosed ? never() : await work(...given);
    const disk = {
      ticket: whileOpen((name) => browser.tables.tickets.get(JSON.stringify(name))),
      entries: whileOpen((log) => browser.entries(log)),
      write: whileOpen((changes) => browser.write(changes)),
    };
    const host = serverAt(link, whileOpen((...given) => this.#fetch(browser, ...given)));
    retry(() => host.landing()).then((landing) => runSitting(host, landing, disk, this)).then(
      (ending) => this.state = { ending },
      (error) => this.state = { refusal: error instanceof Refusal ? error.message : error.stack },
    );
  }

  async #fetch(browser, url, { method, headers, body }) {
    const { network } = browser;
    if (network !== "down") {
      const cookie = browser.cookie;
      const response = await fetch(url, { method, body, headers: { ...headers, cookie } });
      const whole = new Response(await response.arrayBuffer(), response);
      if (network === "up") {
        browser.cookie = response.headers.getSetCookie()[0]?.split(";")[0] ?? browser.cookie;
        return this.isClosed ? never() : whole;
      }
    }
    if (this.#isWaiting) this.state ??= { isStalled: true };
    throw new Error("offline");
  }

  async next() {
    while (!this.state) await new Promise((resolve) => later(resolve, 1));
    return this.state;
  }

  async waitFor(work) {
    [this.#isWaiting, this.state] = [true, null]; // a message takes the screen's place
    return await work.finally(() => {
      this.#isWaiting = false;
      if (this.state?.isStalled) this.state = null;
    });
  }

  load(drawings) {
    this.drawings = drawings;
    return Promise.resolve();
  }

  show(node, { links = [] } = {}) {
    const page = this.drawings.pages[node.page];
    if (!page && !node.logged) return Promise.resolve([null, ""]);
    return new Promise((resolve) => {
      const give = (entry, edge) => (this.state = null, resolve([entry, edge]));
      this.state = { node, page, links, give };
    });
  }

  fillScreen() {}

  describeDisplay() {
    return { browser: "other", window_pixels: [9, 9], full_screen: true, refresh_hz: 60 };
  }

  watchWindow(record, isAllSent) {
    const watching = new AbortController(), window_pixels = [9, 9];
    this.isAllSent = isAllSent;
    this.note = () =>
      watching.signal.aborted || record({ kind: "note", event: "full screen left", window_pixels });
    return watching;
  }
}

class Person {
  browsers = [new Browser()];
  browser = this.browsers[0];
  #hasEnrolled = false;
  #nFailures = 0;
  #sittings = new Set();

  constructor(seed) {
    this.random = randomStream(seed);
    this.link = `?participant=p${seed}`;
    this.story = { id: `p${seed}`, answers: [], typed: {}, links: [], sittings: [], mishaps: [] };
  }

  #oneOf(options) {
    return options[Math.floor(this.random() * options.length)];
  }

  #openWithNewLink() {
    this.browser.open(ask({ do: "link", id: this.story.id }));
  }

  #mishaps = {
    "outage": () => this.browser.network = "down",
    "lost replies": () => this.browser.network = "one way",
    "reload": () => this.browser.open(this.link),
    "closed tab": () => {
      this.browser.tab.isClosed = true;
      letTimePass(this.#oneOf([0.1, 2, 11.9, 13]));
      this.browser.open(this.link);
    },
    "restart": () => ask({ do: "restart" }),
    "renamed study": () => ask({ do: "restart", name: `Study ${this.random()}` }),
    "second browser": () => {
      if (!this.#hasEnrolled) return;
      this.browsers.push(this.browser = new Browser());
      this.#openWithNewLink();
    },
    "link in the same browser": () => this.#hasEnrolled && this.#openWithNewLink(),
    "note from another browser": () => this.#oneOf(this.browsers).tab.note(),
    "back to another browser": () => this.browser = this.#oneOf(this.browsers),
    "evicted storage": () => {
      if (!this.browser.tab.isAllSent() || this.browser.tab.state.refusal) return;
      this.browser.tab.isClosed = true;
      for (const table of Object.values(this.browser.tables)) table.clear();
      this.browser.open(this.link);
    },
  };

  #answer({ node, page, give }) {
    const { story, browser: { tab } } = this;
    this.#hasEnrolled ||= Boolean(tab.drawings.parts);
    // Each sitting's first screen is a check of the keys, or the first questions.
    if (tab.drawings.parts && page && page.key !== "space" && !this.#sittings.has(tab)) {
      this.#sittings.add(tab);
      story.sittings.push({ hours, visit: page.key === SECOND_VISITS_KEY ? 2 : 1 });
    }
    if (!page) {
      const key = this.#oneOf(Object.keys(node.on)), rt = (story.answers.length + 1) / 1000;
      story.answers.push([key, rt]);
      return give({ kind: "key", key, rt, onset: rt, late_frames: 0 }, key);
    }
    const { question } = page, isLogged = question && !question.expected;
    if ("back" in node.on && this.random() < 0.3) {
      return give(isLogged ? { kind: "back" } : null, "back");
    }
    if (!question) return give(null, page.key);
    const fails = node.on.wrong >= 0 && this.random() < 0.4 && this.#nFailures++ < 3;
    const text = isLogged ? `${Math.ceil(1e6 * this.random())}` : fails ? "2" : question.expected;
    if (isLogged) (story.typed[page.html] ??= []).push(text);
    give({ kind: "text", text }, edgeOf(question, text));
  }

  /** Gives whether this browser has reached the last page. */
  #react(state) {
    const { browser, story } = this, { ending, refusal } = state;
    story.links.push(...state.links ?? [], ...ending?.links ?? [], ending?.link ?? "");
    if (state.isStalled) [browser.network, browser.tab.state] = ["up", null];
    else if (refusal === "in_use") this.#openWithNewLink();
    else if (refusal === "conflict") browser.open(this.link);
    else if (refusal) throw new Error(`${story.id}: ${refusal}, after ${story.mishaps}`);
    else if (!ending) this.#answer(state);
    else if (!ending.messages.includes("come_back")) return true;
    else {
      letTimePass(this.#oneOf([0, 0.5, 0.99, 1.001]) * ending.secondsToWait / 3600);
      browser.open(this.link);
    }
    return false;
  }

  async takePart() {
    this.browser.open(this.link);
    const unfinished = new Set();
    for (let move = 0; move < MOST_MOVES; move++) {
      const state = await this.browser.tab.next();
      if (move < MISHAPS_UNTIL && !unfinished.size && this.random() < 0.2) {
        this.story.mishaps.push(this.#oneOf(Object.keys(this.#mishaps)));
        this.#mishaps[this.story.mishaps.at(-1)]();
      } else if (this.#react(state)) {
        // At the end each browser is opened once more, so that none keeps an answer to itself.
        if (!unfinished.size) this.browsers.forEach((browser) => unfinished.add(browser));
        unfinished.delete(this.browser);
        if (!unfinished.size) return { ...this.story, n_browsers: this.browsers.length };
        [this.browser] = unfinished;
        this.browser.open(this.link);
      }
    }
    throw new Error(`${this.story.id} never finished, after ${this.story.mishaps}`);
  }
}

for (let seed = Number(firstSeed); seed < Number(firstSeed) + Number(count); seed++) {
  ask({ do: "check", story: await new Person(seed).takePart() });
}
Deno.exit(0);
