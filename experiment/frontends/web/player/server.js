// The study as `sortal serve` hosts it. Addresses are relative, so a proxy may add a prefix.

/** @import { Host, Landing, Progress } from "./types.js" */
/** @import { Store } from "./store.js" */

import { Refusal } from "./delivery.js";
import { newTicket } from "./store.js";

const PATIENCE = 60_000;

/** @param {unknown} error */
function unlessInUse(error) {
  if (!(error instanceof Refusal && error.message === "in_use")) throw error;
}

/**
 * @param {URL} link The one that was opened. One from the researcher ends with a token.
 * @param {typeof fetch} request
 * @returns {Host}
 */
export function serverAt(link, request) {
  const linkToken = /^#([0-9a-f]{64})$/.exec(link.hash)?.[1];
  /** @type {Store | undefined} */
  let kept;
  /** @type {Landing} */
  let landing;

  /** @param {string} address @param {object} [body] */
  async function ask(address, body, token = kept?.ticket.token ?? "") {
    const response = await request(new URL(address + link.search, link), {
      method: body ? "POST" : "GET",
      headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(PATIENCE),
    });
    if (response.ok) return response;
    // Anything that is not sortal's own refusal, such as a proxy's error, may pass.
    const { refusal, receipt } = await response.json();
    throw refusal ? new Refusal(refusal, receipt) : new Error(response.statusText);
  }

  /** @param {string} [token] @returns {Promise<Progress>} */
  const progressWith = async (token) => (await ask("api/session", undefined, token)).json();

  return {
    takesOverFromOtherTabs: Boolean(linkToken),
    landing: async () => landing = await (await ask("api/door")).json(),
    parameter: (name) => link.searchParams.get(name) ?? "",
    async open(store) {
      kept = store;
      for (const ticket of store.formerTickets) {
        const found = await progressWith(ticket.token).catch(unlessInUse);
        if (found?.token === ticket.token) await store.use(ticket);
      }
      const byLink = linkToken ? await progressWith(linkToken).catch(unlessInUse) : undefined;
      const { token } = byLink ?? await progressWith();
      if (token) await store.changeToken(token);
      else if (store.entries.length) await store.use(newTicket());
      return !token;
    },
    async enrol() {
      await kept?.use(kept.ticket);
      await ask("api/session", { consent: landing.consent_digest });
    },
    plan: async () => (await ask("api/plan")).json(),
    file: async (address) => (await ask(address)).blob(),
    entries: async () => (await progressWith()).entries,
    send: async (first, entries) => (await ask("api/entries", { first, entries })).json(),
    setAside: async (first, entries) => void await ask("api/set-aside", { first, entries }),
    async finish(hasStopped, isLast) {
      if (hasStopped || isLast) await kept?.add([], 0); // the server has them all
    },
  };
}
