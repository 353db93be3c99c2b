// Sending the entries until each is acknowledged, without ever holding up a trial.

/** @import { Entry, Host, Receipt } from "./types.js" */
/** @import { Store } from "./store.js" */

const MOST_IN_A_POST = 40, LONGEST_PAUSE = 8000, MOST_CONFLICTS = 4;

/** An answer that trying again will not change. Its message names one of `online.texts`. */
export class Refusal extends Error {
  /** @param {string} message @param {Receipt} [receipt] */
  constructor(message, receipt) {
    super(message);
    this.receipt = receipt;
  }
}

/** Whether another browser's entries got there first. @param {unknown} error */
export const isConflict = (error) => error instanceof Refusal && error.message === "conflict";

/**
 * Tries again after a conflict, since a page left open elsewhere may still send a note or two.
 * @template T
 * @param {() => Promise<T>} attempt
 */
export async function untilAgreed(attempt) {
  for (let tries = 1;; tries++) {
    try {
      return await attempt();
    } catch (error) {
      if (!isConflict(error) || tries === MOST_CONFLICTS) throw error;
    }
  }
}

/** Enough to tell an entry from any that another browser made. @param {Entry} entry */
function summaryOf(entry) {
  if (entry.kind === "sitting") return Date.parse(entry.time);
  return `${entry.kind} ${
    "key" in entry ? [entry.key, entry.onset] : "text" in entry && entry.text
  }`;
}

/**
 * Tries until it succeeds or is refused.
 * @template T
 * @param {() => Promise<T>} attempt
 */
export async function retry(attempt) {
  for (let pause = 250;; pause = Math.min(2 * pause, LONGEST_PAUSE)) {
    try {
      return await attempt();
    } catch (error) {
      if (error instanceof Refusal) throw error;
    }
    await new Promise((resolve) => setTimeout(resolve, pause * (0.5 + Math.random())));
  }
}

export class Outbox {
  /** @type {Promise<Receipt> | null} */
  #sending = null;
  /** Of the entries that have arrived. */
  count = 0;

  /** @param {Host} host @param {Store} store */
  constructor(host, store) {
    this.host = host;
    this.store = store;
  }

  get isEmpty() {
    return this.count >= this.store.entries.length;
  }

  /** Resolves once all that is in the store has arrived. */
  flush() {
    return this.#sending ??= this.#sendAll();
  }

  async #sendAll() {
    try {
      let receipt;
      do {
        const entries = this.store.entries.slice(this.count, this.count + MOST_IN_A_POST);
        receipt = await retry(() => this.host.send(this.count, entries));
        this.count = receipt.count;
      } while (!this.isEmpty);
      return receipt;
    } finally {
      this.#sending = null;
    }
  }

  /**
   * Makes the store and the host agree. Where another browser went on differently, the host's
   * entries stand, and it is given ours to keep beside them.
   */
  reconcile() {
    return untilAgreed(async () => {
      const { host, store } = this, theirs = await retry(() => host.entries());
      await store.reread();
      const ours = store.entries;
      const shared = theirs.findIndex((entry, n) =>
        n >= ours.length || summaryOf(entry) !== summaryOf(ours[n])
      );
      if (shared >= 0) {
        for (let first = shared; first < ours.length; first += MOST_IN_A_POST) {
          const entries = ours.slice(first, first + MOST_IN_A_POST);
          await retry(() => host.setAside(first, entries));
        }
        await store.add(theirs.slice(shared), shared);
      }
      this.count = theirs.length;
      return this.flush();
    });
  }
}
