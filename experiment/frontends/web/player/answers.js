// How a typed answer is read. experiment/answers.py does the same in the lab.

/** @import { Question } from "./types.js" */

const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)$/, MAYBE_THOUSANDS = /^[+-]?[1-9]\d{0,2}\.\d{3}$/;

/** Unicode keeps each script's digits together, from 0 to 9. @param {string} digit */
function valueOf(digit) {
  const code = digit.codePointAt(0) ?? 0;
  let first = code;
  while (/\p{Nd}/u.test(String.fromCodePoint(first - 1))) first -= 1;
  return String((code - first) % 10);
}

/**
 * The answer, or else the name of the objection to it.
 * @param {Question} question
 * @param {string} given What was typed, or the number of the selected option.
 * @returns {{ answer: string, objection: string }}
 */
export function readAnswer(question, given) {
  const refused = (/** @type {string} */ objection) => ({ answer: "", objection });
  const typed = given.replace(/[^\P{Cc}\n]|\p{Cs}/gu, " ").trim();
  if (!typed) return refused(question.optional ? "confirm_skip" : "unanswered");
  if (question.kind !== "number") {
    const fits = [...typed].length <= question.most_typed;
    return fits ? { answer: typed, objection: "" } : refused("too_long");
  }
  const plain = typed.normalize("NFKC").replace("−", "-").replace(/[,\u066b]/g, ".")
    .replace(/\p{Nd}/gu, valueOf);
  const number = Number(plain), [low, high] = question.limits ?? [-Infinity, Infinity];
  const isNumber = NUMBER.test(plain) && Number.isFinite(number);
  if (!isNumber || MAYBE_THOUSANDS.test(plain)) return refused("unclear_number");
  if (number < low || number > high) return refused("out_of_range");
  return { answer: String(number), objection: "" };
}
