// The browser's disk. localStorage would lose its last writes in a crash.

/** @import { Change, Table } from "./types.js" */

/** @type {Table[]} */
const TABLES = ["tickets", "entries"];

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
function resultOf(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

export class Database {
  /** @param {IDBDatabase} database */
  constructor(database) {
    this.database = database;
  }

  static async open() {
    const request = indexedDB.open("sortal", 1);
    request.onupgradeneeded = () => {
      for (const table of TABLES) request.result.createObjectStore(table);
    };
    return new Database(await resultOf(request));
  }

  close() {
    this.database.close();
  }

  /** @param {string} name */
  ticket(name) {
    return resultOf(this.database.transaction("tickets").objectStore("tickets").get(name));
  }

  /** @param {string} log */
  entries(log) {
    const range = IDBKeyRange.bound([log, 0], [log, Infinity]);
    return resultOf(this.database.transaction("entries").objectStore("entries").getAll(range));
  }

  /** All or none are made. @param {Change[]} changes @returns {Promise<void>} */
  write(changes) {
    const transaction = this.database.transaction(TABLES, "readwrite", { durability: "strict" });
    for (const [table, key, value] of changes) {
      if (value === undefined) transaction.objectStore(table).delete(key);
      else transaction.objectStore(table).put(value, key);
    }
    return new Promise((resolve, reject) => {
      transaction.oncomplete = () => resolve();
      transaction.onabort = () => reject(transaction.error);
    });
  }
}
