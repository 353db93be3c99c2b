// Sending the entries until each is acknowledged, without ever holding up a trial.

/** @import { Host, Receipt } from "./types.js" */
/** @import { Store } from "./store.js" */

const MOST_IN_A_POST = 40, LONGEST_PAUSE = 8000;

/** An answer that trying again will not change. Its message names one of `online.texts`. */
export class Refusal extends Error {}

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

  /** @param {Host} host @param {Store} store @param {number} count Those that have arrived. */
  constructor(host, store, count) {
    this.host = host;
    this.store = store;
    this.count = count;
  }

  get isEmpty() {
    return this.count >= this.store.entries.length;
  }

  /** Resolves once all that is in the store has arrived. */
  flush() {
    return this.#sending ??= this.#sendAll();
  }

  async #sendAll() {
    let receipt;
    do {
      receipt = await retry(() =>
        this.host.send(
          this.count,
          this.store.entries.slice(this.count, this.count + MOST_IN_A_POST),
        )
      );
      this.count = receipt.count;
    } while (!this.isEmpty);
    this.#sending = null;
    return receipt;
  }
}
