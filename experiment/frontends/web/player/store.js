// What this browser keeps of a session. localStorage would lose its last writes in a crash.

/** @import { Entry } from "./types.js" */

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
function resultOf(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

export function newToken() {
  const bytes = crypto.getRandomValues(new Uint8Array(32));
  return [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Entries are kept under the token, so those of an earlier session are never overwritten. */
export class Store {
  /** @type {Entry[]} */
  entries = [];
  /** @type {{ token: string, place?: number }} */
  ticket = { token: "" };
  #written = Promise.resolve();

  /** @param {IDBDatabase} database @param {string} name */
  constructor(database, name) {
    this.database = database;
    this.name = name;
  }

  /** @param {string} name Of the study and the participant. */
  static async open(name) {
    const request = indexedDB.open("sortal", 1);
    request.onupgradeneeded = () => {
      for (const table of ["tickets", "entries"]) request.result.createObjectStore(table);
    };
    const store = new Store(await resultOf(request), name);
    const kept = await resultOf(store.#reader("tickets").get(name));
    await store.use(kept ?? { token: newToken() });
    return store;
  }

  /** @param {Store["ticket"]} ticket */
  async use(ticket) {
    await this.#put("tickets", [[this.name, ticket]]);
    const range = IDBKeyRange.bound([ticket.token, 0], [ticket.token, Infinity]);
    this.entries = await resultOf(this.#reader("entries").getAll(range));
    this.ticket = ticket;
  }

  /** They are on the disk, after all earlier ones, when this resolves. @param {Entry[]} added */
  add(added) {
    return this.#written = this.#written.then(async () => {
      const first = this.entries.length;
      await this.#put("entries", added.map((entry, n) => [[this.ticket.token, first + n], entry]));
      this.entries.push(...added);
    });
  }

  /** @param {string} table */
  #reader(table) {
    return this.database.transaction(table).objectStore(table);
  }

  /** @param {string} table @param {[IDBValidKey, unknown][]} rows @returns {Promise<void>} */
  #put(table, rows) {
    const transaction = this.database.transaction(table, "readwrite", { durability: "strict" });
    for (const [key, value] of rows) transaction.objectStore(table).put(value, key);
    return new Promise((resolve, reject) => {
      transaction.oncomplete = () => resolve();
      transaction.onabort = () => reject(transaction.error);
    });
  }
}
