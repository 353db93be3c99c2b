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
 * @property {"choice" | "number" | "scale" | "text"} kind
 * @property {string[]} choices The options, or the points of a scale.
 * @property {[string, string]} ends What those of a scale mean.
 * @property {boolean} optional
 * @property {[number, number] | null} limits
 * @property {number} most_typed
 * @property {string} hint
 * @property {Record<string, string>} objections
 * @property {string} expected
 * @property {string[]} shortcuts
 *
 * @typedef {{ html: string, key: string, number: number[], question?: Question, sound?: number }} Page
 *
 * @typedef {object} Screen A scene is a list of places among the plan's shapes.
 * @property {string} background
 * @property {number[]} scene
 * @property {Caption[]} captions
 * @property {number} [seconds]
 * @property {boolean} [from_response]
 * @property {number} [sound] Its place among the pictures. Its onset is then the screen's.
 * @property {boolean} [begins_trial] Any sound that is still playing then stops.
 * @property {[number, number[]][]} [changes]
 * @property {{ stimulus: number, seconds: number }} [mask] It is shorter after a late response.
 *
 * @typedef {object} Node It has a screen or a page.
 * @property {number} [screen]
 * @property {number} [page]
 * @property {Record<string, number>} on Where each key leads; "" is for an answer, or for
 *   the time running out.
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
 * @property {Page[]} pages
 * @property {Node[]} nodes
 *
 * @typedef {object} Course
 * @property {Part[]} parts
 * @property {number} welcome
 * @property {number} debrief
 * @property {string} thanks
 * @property {string} visit_over
 * @property {number} farewell_seconds
 * @typedef {Drawings & Course} Plan
 *
 * @typedef {object} Look
 * @property {number} text_size
 * @property {number} width The least that the window needs.
 * @property {boolean} is_rtl
 * @property {string} language
 * @property {boolean} has_own_font
 *
 * @typedef {object} Outside
 * @property {string[]} names The study's in a browser's storage, and then its earlier ones.
 * @property {Look} look
 * @property {string} id_parameter
 * @property {string} recruiter
 * @property {Record<string, string>} messages As HTML.
 * @property {Record<string, string>} labels As text.
 * @property {Record<string, string>} endings The link for each.
 * @property {number} welcome
 * @property {number | null} consent
 * @property {string} consent_digest
 * @property {number} quiz_attempts
 * @typedef {Drawings & Outside} Landing All that comes before enrolment.
 *
 * @typedef {{ key: string, rt: number | null, onset: number, late_frames: number }} Press
 * @typedef {{ kind: "key" } & Press} KeyEntry
 * @typedef {{ kind: "text", text: string }} TextEntry
 * @typedef {{ kind: "sitting", visit: number, time: string, display: object }} SittingEntry
 * @typedef {{ kind: "note", event: string, window_pixels: number[] }} NoteEntry
 * @typedef {KeyEntry | TextEntry | SittingEntry | NoteEntry | { kind: "back" } | { kind: "stop" }} Entry
 *
 * @typedef {{ entries: Entry[], token?: string }} Progress A newcomer is given no token.
 *
 * @typedef {object} Receipt
 * @property {number} count
 * @property {string[]} links For each visit that is finished.
 * @property {string} quiz_link
 * @property {number} seconds_to_wait Until the next visit, once this one is finished.
 *
 * @typedef {object} Showing What goes with a node.
 * @property {number} [progress]
 * @property {string} [answer] Given before the person turned back.
 * @property {string[]} [links] For each visit that is finished.
 * @property {boolean} [beginsStep]
 * @property {boolean} [wantsFullScreen]
 *
 * @typedef {object} Ending
 * @property {string} [farewell] As HTML.
 * @property {string[]} messages Their names.
 * @property {string} [link]
 * @property {number} [leavesIn] Seconds, after which the link is followed without a click.
 * @property {string[]} [links] For each earlier visit.
 * @property {number} [secondsToWait]
 *
 * @typedef {{ token: string, log?: string, place?: number, enrolled?: string }} Ticket
 * @typedef {"tickets" | "entries"} Table
 * @typedef {[Table, IDBValidKey, unknown?]} Change With no value, the key is deleted.
 *
 * @typedef {object} Disk
 * @property {(name: string) => Promise<Ticket | undefined>} ticket
 * @property {(log: string) => Promise<Entry[]>} entries
 * @property {(changes: Change[]) => Promise<void>} write
 *
 * @typedef {object} Host Where the study lives: sortal's server, or JATOS.
 * @property {boolean} takesOverFromOtherTabs
 * @property {() => Promise<Landing>} landing
 * @property {(name: string) => string} parameter Of the link that the participant followed.
 * @property {(store: import("./store.js").Store) => Promise<boolean>} open Whether they are new.
 * @property {() => Promise<void>} enrol
 * @property {() => Promise<Plan>} plan
 * @property {(address: string) => Promise<Blob>} file
 * @property {() => Promise<Entry[]>} entries Those that it has.
 * @property {(first: number, entries: Entry[]) => Promise<Receipt>} send
 * @property {(first: number, entries: Entry[]) => Promise<void>} setAside
 * @property {(hasStopped: boolean, isLast: boolean) => Promise<void>} finish
 */

export {};
