// What a person is told when a sitting ends, and where they are sent.

/** @import { Ending, Landing, Plan, Receipt } from "./types.js" */

import { Refusal } from "./delivery.js";

const LONGER_FOR_A_DATE = 3; // times the usual farewell, since there is a date to note down
/** The ending whose link goes with each refusal. @type {Record<string, string>} */
const FINAL = {
  declined: "declined",
  full: "full",
  withdrawn: "withdrawn",
  no_keyboard: "unsuitable",
  unsupported: "unsuitable",
};

/** @param {string} link @param {string} id */
export const addressedTo = (link, id) => link.replaceAll("{id}", encodeURIComponent(id));

/** @param {string} message @param {string} link @param {Landing} landing @returns {Ending} */
export function unfinished(message, link, landing) {
  const returnsByHand = !link && landing.recruiter === "Prolific";
  return { messages: returnsByHand ? [message, "no_code"] : [message], link };
}

/** @param {unknown} error @param {Landing} landing @param {string} id @returns {Ending} */
export function endingAfter(error, landing, id) {
  if (!(error instanceof Refusal)) return { messages: ["failed"] };
  const { message, receipt } = error;
  if (message === "early" && receipt) return tooEarly(receipt);
  if (message === "conflict") return { messages: [message, "take_over"] };
  if (!(message in FINAL)) return { messages: [message] };
  const ending = unfinished(message, addressedTo(landing.endings[FINAL[message]], id), landing);
  return message === "declined" ? { ...ending, leavesIn: 0 } : ending;
}

/** @param {Receipt} receipt @returns {Ending} */
export function tooEarly({ links, seconds_to_wait }) {
  return { messages: ["early", "come_back"], links, secondsToWait: seconds_to_wait };
}

/** @param {Plan} plan @param {Receipt} receipt @param {boolean} isLast @returns {Ending} */
export function visitOver(plan, { links, seconds_to_wait }, isLast) {
  const link = links.at(-1) ?? "";
  return {
    farewell: isLast ? plan.thanks : plan.visit_over,
    messages: [...isLast ? [] : ["come_back"], link ? "credit" : "saved"],
    link,
    links: links.slice(0, -1),
    secondsToWait: seconds_to_wait,
    leavesIn: plan.farewell_seconds * (isLast ? 1 : LONGER_FOR_A_DATE),
  };
}
