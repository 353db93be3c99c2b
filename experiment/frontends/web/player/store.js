// What this browser keeps of a session: its ticket, and every entry until the session is over.

/** @import { Change, Disk, Entry, Ticket } from "./types.js" */

/** @returns {Ticket} */
export function newTicket() {
  const bytes = crypto.getRandomValues(new Uint8Array(32));
  return { token: [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("") };
}

/** Entries are kept under the first token, so those of an earlier session are never overwritten.
 * @param {Ticket} ticket */
const logOf = (ticket) => ticket.log ?? ticket.token;

export class Store {
  /** @type {Entry[]} */
  entries = [];
  /** It is not on the disk until `use` is called. */
  ticket = newTicket();
  /** Those under the study's earlier names, which may be another study's. @type {Ticket[]} */
  formerTickets = [];
  #written = Promise.resolve();

  /** @param {Disk} disk @param {string[]} names */
  constructor(disk, names) {
    this.disk = disk;
    this.names = names;
  }

  /** @param {Disk} disk @param {string[]} names Of the study and the participant, today's first. */
  static async open(disk, names) {
    const store = new Store(disk, names);
    const [own, ...former] = await Promise.all(names.map((name) => disk.ticket(name)));
    store.ticket = own ?? store.ticket;
    store.formerTickets = own ? [] : former.filter((ticket) => ticket !== undefined);
    await store.reread();
    return store;
  }

  /** Another tab may have added to them just before it gave way. */
  async reread() {
    await this.#written;
    this.entries = await this.disk.entries(logOf(this.ticket));
  }

  /** @param {Ticket} ticket */
  async use(ticket) {
    await this.disk.write([["tickets", this.names[0], ticket]]);
    this.ticket = ticket;
    await this.reread();
  }

  /** The entries stay, whether or not they have been sent. @param {string} token */
  changeToken(token) {
    return this.use({ ...this.ticket, token, log: logOf(this.ticket) });
  }

  /**
   * They are on the disk, after all earlier ones, when this resolves.
   * @param {Entry[]} added @param {number} [first] If given, they replace all from this one on.
   */
  add(added, first) {
    return this.#written = this.#written.then(async () => {
      const start = first ?? this.entries.length, log = logOf(this.ticket);
      const length = Math.max(added.length, this.entries.length - start);
      await this.disk.write(
        Array.from({ length }, (_, n) => ["entries", [log, start + n], added[n]]),
      );
      this.entries.length = start;
      for (const entry of added) this.entries.push(entry);
    });
  }

  /** Deletes all that this browser has of the person. */
  async forget() {
    await this.#written;
    /** @type {Change[]} */
    const changes = this.names.map((name) => ["tickets", name]);
    for (const log of [this.ticket, ...this.formerTickets].map(logOf)) {
      for (const n of (await this.disk.entries(log)).keys()) changes.push(["entries", [log, n]]);
    }
    await this.disk.write(changes);
  }
}
