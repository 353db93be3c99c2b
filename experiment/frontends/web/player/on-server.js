// The study as `sortal serve` hosts it. Addresses are relative, so a proxy may add a prefix.

/** @import { Host } from "./types.js" */

import { Refusal } from "./delivery.js";
import { run } from "./session.js";
import { newToken } from "./store.js";

const PATIENCE = 60_000;
const query = new URLSearchParams(location.search);
let token = "";

/** @param {string} address @param {object} [body] */
async function ask(address, body) {
  const response = await fetch(address + location.search, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(PATIENCE),
  });
  if (response.ok) return response;
  // Anything that is not sortal's own refusal, such as a proxy's error, may pass.
  const { refusal } = await response.json();
  throw refusal ? new Refusal(refusal) : new Error(response.statusText);
}

/** @type {Host} */
const server = {
  landing: async () => (await ask("api/door")).json(),
  parameter: (name) => query.get(name) ?? "",
  async open(store) {
    // A link from the experimenter brings a token of its own.
    if (/^#[0-9a-f]{64}$/.test(location.hash)) await store.use({ token: location.hash.slice(1) });
    token = store.ticket.token;
    const progress = await (await ask("api/session")).json();
    if (progress.is_new && store.entries.length) await store.use({ token: token = newToken() });
    return progress;
  },
  enrol: async () => void await ask("api/session", {}),
  plan: async () => (await ask("api/plan")).json(),
  file: async (address) => (await ask(address)).blob(),
  send: async (first, entries) => (await ask("api/entries", { first, entries })).json(),
  finish: (_visit, receipt) => Promise.resolve(receipt.link),
};

run(server);
