// A participant's sitting, from opening the link to returning to the recruiter.

/** @import { Drawings, Entry, Host, Landing, Progress } from "./types.js" */

import { Outbox, Refusal, retry } from "./delivery.js";
import { lacksKeyboard, nameOf } from "./keys.js";
import { Painter } from "./painter.js";
import { measureFramePeriod, Presenter } from "./presenter.js";
import { Store } from "./store.js";
import { Walk, WRONG } from "./walk.js";

const MOST_NOTES = 100, PICTURES_AT_ONCE = 6;
const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector("canvas"));
const field = /** @type {HTMLInputElement} */ (document.querySelector("input"));
const notice = /** @type {HTMLElement} */ (document.querySelector("p"));
const windowPixels = () => [innerWidth, innerHeight];

/** @param {Host} host */
export async function run(host) {
  notice.textContent = "…";
  const landing = await retry(() => host.landing());
  try {
    notice.textContent = landing.texts.loading;
    if (lacksKeyboard()) throw new Refusal("no_keyboard");
    if (!navigator.locks) throw new Refusal("unsupported");
    const name = `${landing.study} ${host.parameter(landing.id_parameter)}`;
    await navigator.locks.request(name, { ifAvailable: true }, async (lock) => {
      if (!lock) throw new Refusal("second_tab");
      const store = await Store.open(name).catch(() => Promise.reject(new Refusal("unsupported")));
      await runSitting(host, landing, store);
    });
  } catch (error) {
    console.error(error);
    notice.textContent = landing.texts[error instanceof Refusal ? error.message : "failed"];
  }
}

/** @param {Host} host @param {Landing} landing @param {Store} store */
async function runSitting(host, landing, store) {
  const progress = await retry(() => host.open(store));
  await catchUp(store, progress);
  const outbox = new Outbox(host, store, progress.entries.length);
  const font = await (await retry(() => host.file("font"))).arrayBuffer();
  document.fonts.add(await new FontFace("study", font).load());
  const framePeriod = await measureFramePeriod();
  const presenterOf = async (/** @type {Drawings} */ drawings) => {
    notice.textContent = landing.texts.loading;
    const painter = new Painter(canvas, landing.look, drawings, await preload(host, drawings));
    notice.textContent = "";
    return new Presenter(painter, field, framePeriod);
  };
  // A browser grants full screen only upon a key press. No trial takes the space bar.
  addEventListener("keydown", (event) => {
    if (nameOf(event) !== "space" || !field.hidden || document.fullscreenElement) return;
    document.documentElement.requestFullscreen?.().catch(console.warn);
  });

  if (progress.is_new) {
    const presenter = await presenterOf(landing);
    await presenter.read(landing.welcome);
    if (landing.consent !== null && await presenter.read(landing.consent) === WRONG) {
      return leave(landing.declined_url, landing.texts.declined);
    }
    notice.textContent = landing.texts.loading;
    await retry(() => host.enrol());
  }
  const plan = await retry(() => host.plan());
  const walk = new Walk(plan, store.entries), presenter = await presenterOf(plan);
  const isEarly = walk.visitDue > walk.visit && progress.hours_to_wait > 0;
  if (walk.visitDue < Infinity && !isEarly) {
    if (!progress.is_new) await presenter.read(plan.welcome);
    await runVisit(walk, presenter, outbox);
  }

  notice.textContent = landing.texts.saving;
  const receipt = await outbox.flush(), isLast = walk.visitDue === Infinity;
  if (isEarly && !isLast) {
    return leave(
      "",
      landing.texts.early.replace("{hours}", `${Math.ceil(progress.hours_to_wait)}`),
    );
  }
  notice.textContent = "";
  await presenter.read(isLast ? plan.closing : plan.visit_over);
  notice.textContent = landing.texts.saving;
  leave(await retry(() => host.finish(walk.visit, receipt)), landing.texts.saved);
}

/**
 * Adds the entries that the host received from another browser.
 * @param {Store} store @param {Progress} progress
 */
async function catchUp(store, { entries }) {
  const summary = (/** @type {Entry} */ entry) =>
    `${entry.kind} ${"key" in entry ? [entry.key, entry.onset] : "text" in entry && entry.text}`;
  if (
    store.entries.some((entry, n) => n < entries.length && summary(entry) !== summary(entries[n]))
  ) {
    throw new Refusal("conflict");
  }
  await store.add(entries.slice(store.entries.length));
}

/** @param {Host} host @param {Drawings} drawings */
async function preload(host, { pictures }) {
  const blobs = [];
  for (let first = 0; first < pictures.length; first += PICTURES_AT_ONCE) {
    const batch = pictures.slice(first, first + PICTURES_AT_ONCE);
    blobs.push(...await Promise.all(batch.map((address) => retry(() => host.file(address)))));
  }
  return blobs;
}

/**
 * Runs what is left of a visit. Each answer is in the store before the next screen.
 * @param {Walk} walk @param {Presenter} presenter @param {Outbox} outbox
 */
async function runVisit(walk, presenter, outbox) {
  /** @type {unknown} */
  let refusal;
  const record = async (/** @type {Entry} */ entry) => {
    await outbox.store.add([entry]);
    outbox.flush().catch((error) => refusal = error);
  };
  const isResumed = walk.visit === walk.visitDue;
  walk.visit = walk.visitDue;
  const display = describeDisplay(presenter.framePeriod);
  await record({ kind: "sitting", visit: walk.visit, time: new Date().toISOString(), display });
  const watching = watchWindow(record);
  addEventListener("beforeunload", (event) => outbox.isEmpty || event.preventDefault());
  for (const place of isResumed ? walk.reminders : []) await presenter.read(place);
  while (walk.visitDue === walk.visit && !refusal) {
    const node = walk.node, [entry, edge] = await presenter.show(node);
    if (node.logged) await record(entry);
    walk.follow(edge);
  }
  watching.abort();
  await outbox.store.add([]); // a note may still be on its way to the disk
  if (refusal) throw refusal;
}

/** @param {number} framePeriod */
function describeDisplay(framePeriod) {
  const found = ["Firefox", "Edg", "Chrome", "Version"]
    .map((name) => new RegExp(`${name}/\\d+`).exec(navigator.userAgent)?.[0]).find(Boolean);
  return {
    browser: (found ?? "other").replace("Version", "Safari").replace("Edg", "Edge").replace(
      "/",
      " ",
    ),
    window_pixels: windowPixels(),
    full_screen: Boolean(document.fullscreenElement),
    refresh_hz: Math.round(1000 / Math.max(framePeriod, 1)),
  };
}

/** @param {(entry: Entry) => Promise<void>} record */
function watchWindow(record) {
  const watching = new AbortController();
  let count = 0, settling = 0;
  const note = (/** @type {string} */ event) => {
    if (watching.signal.aborted || count++ >= MOST_NOTES) return;
    record({ kind: "note", event, window_pixels: windowPixels() });
  };
  addEventListener("blur", () => note("focus lost"));
  addEventListener(
    "fullscreenchange",
    () => document.fullscreenElement || note("full screen left"),
  );
  addEventListener("resize", () => {
    clearTimeout(settling);
    settling = setTimeout(() => note("resized"), 500);
  });
  return watching;
}

/** @param {string} link @param {string} text */
function leave(link, text) {
  notice.textContent = text;
  if (document.fullscreenElement) document.exitFullscreen();
  if (link) location.assign(link);
}
