// The study as JATOS hosts it: its plans are files, and its answers are lines of result data.

/** @import { Host, Landing } from "./types.js" */
/** @import { Store } from "./store.js" */

import { Refusal, retry } from "./delivery.js";
import { run } from "./session.js";

/**
 * @typedef {object} Listing
 * @property {string} export The digest by which `sortal import` finds the plans.
 * @property {Record<string, string>[]} places The groups that each is for.
 * @property {string} id_pattern
 * @property {number} hours_between_visits
 * @property {number} abandon_after_minutes
 * @property {string[]} links For each visit.
 */

/** @type {any} */
const jatos = Reflect.get(globalThis, "jatos");
/** @type {Landing & Listing} */
let study;
/** @type {Store} */
let store;
let renewed = Date.now();

/** @param {string} address */
async function get(address) {
  const response = await fetch(address);
  if (!response.ok) throw new Error(response.statusText);
  return response;
}

const parameter = (/** @type {string} */ name) => String(jatos.urlQueryParameters[name] ?? "");
const keyOf = (/** @type {number} */ place) => `${study.export}-${place}`;
const suits = (/** @type {Record<string, string>} */ groups) =>
  Object.entries(groups).every(([factor, level]) => parameter(factor) === level);

/** Every participant can read the batch session, so it holds no ID and no token.
 * @param {number} place @param {boolean} isKept Whether it can no longer be abandoned. */
const hold = (place, isKept) => jatos.batchSession.set(keyOf(place), isKept ? 0 : Date.now());

function freePlace() {
  const held = jatos.batchSession.getAll(),
    stale = Date.now() - 60_000 * study.abandon_after_minutes;
  const place = study.places.findIndex((groups, number) => {
    const since = held[keyOf(number)];
    return suits(groups) && (since === undefined || (since > 0 && since < stale));
  });
  if (place < 0) throw new Refusal("full");
  return place;
}

/** @type {Host} */
const host = {
  landing: async () => study = await (await get("door.json")).json(),
  parameter,
  open(opened) {
    store = opened;
    const id = parameter(study.id_parameter), is_new = store.ticket.place === undefined;
    if (!new RegExp(study.id_pattern).test(id) || !study.places.some(suits)) {
      throw new Refusal("bad_link");
    }
    if (is_new) freePlace();
    const last = store.entries.findLast((entry) => entry.kind === "sitting");
    const hours = last ? (Date.now() - Date.parse(last.time)) / 3_600_000 : Infinity;
    // JATOS cannot say what it has, so all is sent again. The import drops repeats.
    return Promise.resolve({
      is_new,
      entries: [],
      hours_to_wait: study.hours_between_visits - hours,
    });
  },
  async enrol() {
    const place = freePlace();
    await hold(place, false); // which fails if someone else has changed the batch session
    await store.use({ ...store.ticket, place });
  },
  plan: async () => (await get(`plans/${store.ticket.place}.json`)).json(),
  file: async (address) => (await get(address)).blob(),
  async send(first, entries) {
    const { token, place = 0 } = store.ticket;
    const about = { sortal: 1, export: study.export, place, run: token };
    const line = JSON.stringify({ ...about, id: parameter(study.id_parameter), first, entries });
    if (entries.length) await jatos.appendResultData(`${line}\n`);
    if (Date.now() - renewed > 20_000 * study.abandon_after_minutes) {
      renewed = Date.now();
      hold(place, false).catch(console.warn);
    }
    return { count: first + entries.length, link: "" };
  },
  async finish(visit) {
    // The place matters less than the way back, so this is not waited for long.
    const kept = retry(() => hold(store.ticket.place ?? 0, true));
    await Promise.race([kept, new Promise((resolve) => setTimeout(resolve, 5000))]);
    await jatos.endStudyWithoutRedirect(true).catch(console.warn);
    const id = encodeURIComponent(parameter(study.id_parameter));
    return study.links[visit - 1].replaceAll("{id}", id);
  },
};

jatos.onLoad(() => run(host));
