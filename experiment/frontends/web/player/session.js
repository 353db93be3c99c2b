// A participant's sitting, from opening the link to its last page. It touches no part of a browser.

/** @import { Disk, Drawings, Ending, Entry, Host, Landing, Plan, Showing } from "./types.js" */
/** @import { View } from "./view.js" */

import { isConflict, Outbox, Refusal, retry, untilAgreed } from "./delivery.js";
import { tooEarly, unfinished, visitOver } from "./endings.js";
import { Store } from "./store.js";
import { Walk, WRONG } from "./walk.js";

/**
 * @param {Host} host @param {Landing} landing @param {Disk} disk @param {View} view
 * @returns {Promise<Ending>}
 */
export async function runSitting(host, landing, disk, view) {
  const id = host.parameter(landing.id_parameter);
  const store = await Store.open(disk, landing.names.map((name) => `${name} ${id}`));
  const outbox = new Outbox(host, store);
  try {
    const isNew = await view.waitFor(retry(() => host.open(store)));
    await view.waitFor(view.load(landing));
    if (isNew) await enrol(host, landing, view);
    const plan = await view.waitFor(retry(() => host.plan()));
    await view.waitFor(view.load(plan));
    return await new Sitting(landing, plan, outbox, view).run(isNew);
  } catch (error) {
    // This hands over the answers given here. Meanwhile no screen may take another.
    if (isConflict(error)) await view.waitFor(outbox.reconcile());
    if (error instanceof Refusal && error.message === "withdrawn") await store.forget();
    throw error;
  }
}

/** @param {Host} host @param {Landing} landing @param {View} view */
async function enrol(host, landing, view) {
  await read(view, landing, landing.welcome);
  if (landing.consent !== null && await read(view, landing, landing.consent) === WRONG) {
    throw new Refusal("declined");
  }
  await view.fillScreen();
  await view.waitFor(retry(() => host.enrol()));
}

/**
 * Shows pages whose answers are not logged, from this node on. Gives the end that is reached.
 * @param {View} view @param {Drawings} drawings @param {number} place @param {Showing} showing
 */
async function read(view, { nodes }, place, showing = {}) {
  while (place >= 0) place = nodes[place].on[(await view.show(nodes[place], showing))[1]];
  return place;
}

class Sitting {
  /** @param {Landing} landing @param {Plan} plan @param {Outbox} outbox @param {View} view */
  constructor(landing, plan, outbox, view) {
    this.landing = landing;
    this.plan = plan;
    this.outbox = outbox;
    this.view = view;
  }

  /** @param {boolean} isNew @returns {Promise<Ending>} */
  async run(isNew) {
    const { plan, outbox, view } = this;
    let { walk, receipt, mayGoOn } = await this.#catchUp();
    if (mayGoOn && !isNew) {
      const showing = { progress: walk.progress, links: receipt.links, wantsFullScreen: true };
      await read(view, plan, plan.welcome, showing);
    }
    // No screen is shown until the host knows that this browser has the session, and may go on.
    let isResumed = false;
    await untilAgreed(async () => {
      if (mayGoOn) ({ walk, receipt, mayGoOn } = await this.#catchUp());
      if (!mayGoOn) return;
      isResumed = walk.visit === walk.visitDue;
      const time = new Date().toISOString(), display = view.describeDisplay();
      await outbox.store.add([{
        kind: "sitting",
        visit: walk.visit = walk.visitDue,
        time,
        display,
      }]);
      await view.waitFor(outbox.flush());
    });
    if (mayGoOn) {
      await this.#runVisit(walk, isResumed);
      receipt = await view.waitFor(outbox.flush(), "saving");
    }

    const isLast = walk.visitDue === Infinity;
    if (isLast) await read(view, plan, plan.debrief, { progress: 1 });
    await view.waitFor(outbox.host.finish(walk.hasStopped, isLast), "saving");
    if (walk.hasStopped) return unfinished("failed_quiz", receipt.quiz_link, this.landing);
    return mayGoOn || isLast ? visitOver(plan, receipt, isLast) : tooEarly(receipt);
  }

  /** Only a host that has every answer can tell whether the next visit is due. */
  async #catchUp() {
    const receipt = await this.view.waitFor(this.outbox.reconcile());
    const walk = new Walk(this.plan, this.outbox.store.entries);
    const isDue = walk.visitDue === walk.visit || receipt.seconds_to_wait <= 0;
    return { walk, receipt, mayGoOn: isDue && walk.visitDue < Infinity && !walk.hasStopped };
  }

  /**
   * Runs what is left of a visit. Each answer is in the store before the next screen.
   * @param {Walk} walk @param {boolean} isResumed
   */
  async #runVisit(walk, isResumed) {
    const { outbox, view } = this;
    /** @type {(refusal: unknown) => void} */
    let refuse = () => {};
    /** @type {Promise<never>} */
    const refused = new Promise((_, reject) => refuse = reject);
    refused.catch(() => {}); // the last flush reports one that comes after the last screen
    const record = async (/** @type {Entry} */ entry) => {
      await outbox.store.add([entry]);
      outbox.flush().catch(refuse);
    };
    const watching = view.watchWindow(record, () => outbox.isEmpty);
    const showing = () => ({ progress: walk.progress, wantsFullScreen: true });
    try {
      for (const place of isResumed ? walk.reminders : []) {
        await Promise.race([refused, read(view, this.plan, place, showing())]);
      }
      while (walk.visitDue === walk.visit && !walk.hasStopped) {
        const { answer, beginsStep } = walk;
        const shown = view.show(walk.node, { ...showing(), answer, beginsStep });
        const [entry, edge] = await Promise.race([refused, shown]);
        if (entry) await record(entry);
        walk.follow(edge, entry);
        if (edge === "wrong" && walk.quizFailures >= this.landing.quiz_attempts) {
          await record({ kind: "stop" });
          walk.hasStopped = true;
        }
      }
    } finally {
      watching.abort();
    }
    await outbox.store.add([]); // a note may still be on its way to the disk
  }
}
