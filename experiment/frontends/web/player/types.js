// What Python sends and takes. Lengths are in window heights from the centre, and times in seconds.

/**
 * @typedef {{ polygon: number[], fill: string }} Polygon
 * @typedef {{ x: number, y: number, size: number }} Placed
 * @typedef {Placed & { gabor: [number, number, number] }} Gabor
 * @typedef {Placed & { picture: number, aspect: number }} Picture
 * @typedef {Placed & { word: string, ink: string }} Word
 * @typedef {Polygon | Gabor | Picture | Word} Shape
 *
 * @typedef {object} Caption
 * @property {string} text
 * @property {string} ink
 * @property {number} y
 * @property {number} room
 * @property {{ colour: string, mark: number[] }} [band]
 *
 * @typedef {object} Question
 * @property {boolean} is_text
 * @property {boolean} is_whole
 * @property {boolean} optional
 * @property {[number, number] | null} limits
 * @property {Caption[]} captions_after_a_slip
 * @property {string} expected
 *
 * @typedef {object} Screen A scene is a list of places among the plan's shapes.
 * @property {string} background
 * @property {number[]} scene
 * @property {Caption[]} captions
 * @property {number} [seconds]
 * @property {boolean} [from_response]
 * @property {[number, number[]][]} [changes]
 * @property {{ stimulus: number, seconds: number }} [mask] It is shorter after a late response.
 * @property {Question} [question]
 *
 * @typedef {object} Node
 * @property {number} screen
 * @property {Record<string, number>} on Where each key leads; "" is for the time running out.
 * @property {boolean} [logged]
 *
 * @typedef {{ block: number, span: number, scored: number, needed: number }} Criterion
 *
 * @typedef {object} Part A phase, or some questions. Each step is its first node.
 * @property {number} visit
 * @property {number[]} steps
 * @property {number[]} reminders For someone who comes back after its first `n_opening` steps.
 * @property {number} n_opening
 * @property {Criterion | null} criterion
 *
 * @typedef {object} Drawings
 * @property {Shape[]} shapes
 * @property {string[]} pictures
 * @property {Screen[]} screens
 * @property {Node[]} nodes
 *
 * @typedef {Drawings & { parts: Part[], welcome: number, visit_over: number, closing: number }} Plan
 *
 * @typedef {object} Look
 * @property {number} text_size
 * @property {number} width The least that the window needs.
 * @property {number} entry Where typing is shown.
 * @property {number} most_typed
 * @property {boolean} is_rtl
 *
 * @typedef {object} Outside
 * @property {string} study
 * @property {Look} look
 * @property {string} id_parameter
 * @property {Record<string, string>} texts
 * @property {number} welcome
 * @property {number | null} consent
 * @property {string} declined_url
 * @typedef {Drawings & Outside} Landing All that comes before enrolment.
 *
 * @typedef {{ key: string, rt: number | null, onset: number, late_frames: number }} Press
 * @typedef {{ kind: "key" } & Press} KeyEntry
 * @typedef {{ kind: "text", text: string }} TextEntry
 * @typedef {{ kind: "sitting", visit: number, time: string, display: object }} SittingEntry
 * @typedef {{ kind: "note", event: string, window_pixels: number[] }} NoteEntry
 * @typedef {KeyEntry | TextEntry | SittingEntry | NoteEntry} Entry
 *
 * @typedef {{ count: number, link: string }} Receipt
 * @typedef {{ is_new: boolean, entries: Entry[], hours_to_wait: number }} Progress
 *
 * @typedef {object} Host Where the study lives: sortal's server, or JATOS.
 * @property {() => Promise<Landing>} landing
 * @property {(name: string) => string} parameter Of the link that the participant followed.
 * @property {(store: import("./store.js").Store) => Promise<Progress>} open
 * @property {() => Promise<void>} enrol
 * @property {() => Promise<Plan>} plan
 * @property {(address: string) => Promise<Blob>} file
 * @property {(first: number, entries: Entry[]) => Promise<Receipt>} send
 * @property {(visit: number, receipt: Receipt) => Promise<string>} finish
 */

export {};
