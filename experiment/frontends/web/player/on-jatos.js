// The study as JATOS hosts it: its plans are files, and its answers are lines of result data.

/** @import { Entry, Host, Landing, Plan, Receipt } from "./types.js" */
/** @import { Store } from "./store.js" */

import { Refusal, retry } from "./delivery.js";
import { addressedTo } from "./endings.js";
import { start } from "./start.js";
import { Walk } from "./walk.js";

/**
 * @typedef {object} Listing
 * @property {string} export The digest by which `sortal import` finds the plans.
 * @property {Record<string, string>[]} places The groups that each is for.
 * @property {string} id_pattern
 * @property {number} hours_between_visits
 * @property {number} abandon_after_minutes
 * @property {{ earlier: string, last: string }[]} links For each visit, as either.
 * @property {string} quiz_link
 */

/** @type {any} */
const jatos = Reflect.get(globalThis, "jatos");
/** @type {Landing & Listing} */
let study;
/** @type {Store} */
let store;
/** @type {Plan} */
let plan;
let renewed = Date.now(), nSent = 0;

const KEPT = 0, FREE = 1; // a place otherwise has the time at which its holder was last heard from
const PATIENCE = 5000; // milliseconds for what matters less than the person's time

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
 * @param {number} place @param {number} state */
const hold = (place, state) => jatos.batchSession.set(keyOf(place), state);

/** @param {Promise<unknown>} work */
const briefly = (work) =>
  Promise.race([work, new Promise((resolve) => setTimeout(resolve, PATIENCE))]);

const suitable = () => [...study.places.keys()].filter((place) => suits(study.places[place]));

function freePlace() {
  const held = jatos.batchSession.getAll();
  const heard = (/** @type {number} */ place) => held[keyOf(place)] ?? FREE;
  const unfinished = suitable().filter((place) => heard(place) !== KEPT);
  const stale = Date.now() - 60_000 * study.abandon_after_minutes;
  // Prolific limits the numbers itself, and sends someone new only for a person who has left.
  const [left] = study.recruiter === "Prolific"
    ? unfinished.toSorted((a, b) => heard(a) - heard(b))
    : [];
  const place = unfinished.find((place) => heard(place) < stale) ?? left;
  if (place === undefined) throw new Refusal("full");
  return place;
}

/** With no WebSocket there is no batch session, and then any place is better than none. */
async function claimPlace() {
  const end = Date.now() + PATIENCE;
  return await retry(async () => {
    if (Date.now() > end) return suitable()[Math.floor(Math.random() * suitable().length)];
    const place = freePlace();
    await hold(place, Date.now()); // which fails if someone else has changed the batch session
    return place;
  });
}

/** What a server would answer. @param {Entry[]} entries All that have been sent.
 * @returns {Receipt} */
function receiptFor(entries) {
  const walk = new Walk(plan, entries), id = parameter(study.id_parameter);
  const isOver = walk.visitDue > walk.visit, isComplete = walk.visitDue === Infinity;
  const links = study.links.slice(0, walk.visit - Number(!isOver))
    .map(({ earlier, last }, n) => isComplete && n + 1 === walk.visit ? last : earlier);
  const began = entries.findLast((entry) => entry.kind === "sitting");
  const due = began && isOver ? Date.parse(began.time) + 3_600_000 * study.hours_between_visits : 0;
  return {
    count: entries.length,
    links: links.map((link) => addressedTo(link, id)),
    quiz_link: addressedTo(study.quiz_link, id),
    seconds_to_wait: Math.max(0, due - Date.now()) / 1000,
  };
}

/** @type {Host} */
const host = {
  // When a tab is duplicated, JATOS takes no more results from the first.
  takesOverFromOtherTabs: true,
  landing: async () => study = await (await get("door.json")).json(),
  parameter,
  open(opened) {
    store = opened;
    const id = parameter(study.id_parameter), isNew = store.ticket.place === undefined;
    if (!new RegExp(study.id_pattern).test(id) || !suitable().length) throw new Refusal("bad_link");
    if (isNew) freePlace();
    return Promise.resolve(isNew);
  },
  async enrol() {
    const enrolled = new Date().toISOString();
    await store.use({ ...store.ticket, enrolled, place: await claimPlace() });
  },
  plan: async () => plan = await (await get(`plans/${store.ticket.place}.json`)).json(),
  file: async (address) => (await get(address)).blob(),
  // JATOS cannot say what it has, so each page sends all again. The import drops repeats.
  entries: () => Promise.resolve(store.entries.slice(0, nSent)),
  setAside: () => Promise.resolve(),
  async send(first, entries) {
    const { token, enrolled, place = 0 } = store.ticket;
    const about = { sortal: 1, export: study.export, place, run: token, enrolled };
    const line = JSON.stringify({ ...about, id: parameter(study.id_parameter), first, entries });
    if (entries.length) await jatos.appendResultData(`${line}\n`);
    nSent = first + entries.length;
    const isKept = jatos.batchSession.getAll()[keyOf(place)] === KEPT;
    if (!isKept && Date.now() - renewed > 20_000 * Math.min(study.abandon_after_minutes, 3)) {
      hold(place, renewed = Date.now()).catch(console.warn);
    }
    return receiptFor(store.entries.slice(0, nSent));
  },
  async finish(hasStopped) {
    await briefly(retry(() => hold(store.ticket.place ?? 0, hasStopped ? FREE : KEPT)));
    // Its newer name, endStudyWithoutRedirect, is unknown before JATOS 3.9.7.
    await briefly(jatos.endStudyAjax(!hasStopped).catch(console.warn));
  },
};

jatos.onLoad(() => start(host));
