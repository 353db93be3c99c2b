// Opening the link in a real browser: whether it can run the study, and in which tab.

/** @import { Host } from "./types.js" */

import { Database } from "./database.js";
import { Refusal, retry } from "./delivery.js";
import { endingAfter } from "./endings.js";
import { lacksKeyboard } from "./keys.js";
import { runSitting } from "./session.js";
import { View } from "./view.js";

/** @param {Host} host */
export async function start(host) {
  const landing = await retry(() => host.landing()), view = new View(host, landing);
  const id = host.parameter(landing.id_parameter);
  /** @type {Database | undefined} */
  let database;
  try {
    if (lacksKeyboard()) throw new Refusal("no_keyboard");
    if (!navigator.locks) throw new Refusal("unsupported");
    const names = landing.names.map((name) => `${name} ${id}`);
    await inThisTabAlone(names, host.takesOverFromOtherTabs, async () => {
      database = await Database.open().catch(() => undefined);
      if (!database) throw new Refusal("unsupported");
      view.end(await runSitting(host, landing, database, view));
    });
  } catch (error) {
    console.error(error);
    database?.close(); // another tab may now be writing
    view.end(endingAfter(error, landing, id));
  }
}

/**
 * Holds a lock of each name while it works. Only the first is needed once no page is left open
 * that knew the study by an earlier name.
 * @param {string[]} names @param {boolean} takesOver @param {() => Promise<void>} work
 * @returns {Promise<void>}
 */
async function inThisTabAlone([name, ...others], takesOver, work) {
  if (name === undefined) return work();
  let isWorking = false;
  try {
    await navigator.locks.request(
      name,
      takesOver ? { steal: true } : { ifAvailable: true },
      (lock) => {
        if (!lock) throw new Refusal("second_tab");
        isWorking = true;
        return inThisTabAlone(others, takesOver, work).finally(() => isWorking = false);
      },
    );
  } catch (error) {
    throw isWorking ? new Refusal("second_tab") : error; // a newer tab has taken the lock
  }
}
