// The line to the server. An entry is kept here until the server has it on its disk.

import { sleep } from "./frames.js";
import { Store } from "./store.js";

const BATCH = 40;
const PATIENCE = 15_000;
const LONGEST_WAIT = 4000;

/**
 * Tries until the server gives an answer or a lasting refusal, which has a `reason`.
 * @param {string} path
 * @param {object} [message]
 * @returns {Promise<any>}
 */
export async function request(path, message) {
  const posted = message && {
    method: "POST",
    body: JSON.stringify(message),
    headers: { "Content-Type": "application/json" },
  };
  for (let wait = 250; ; wait = Math.min(2 * wait, LONGEST_WAIT)) {
    try {
      const response = await fetch(path, { ...posted, signal: AbortSignal.timeout(PATIENCE) });
      const answer = await response.json();
      if (response.ok || (answer.reason && answer.reason !== "busy")) return answer;
    } catch {
      // The browser is offline, or a proxy has answered for a server that is down.
    }
    await sleep(wait * (0.5 + Math.random())); // Not everyone comes back at the same moment.
  }
}

export class Link {
  /** @type {Ending | undefined} */
  ending;
  /** Counts the entries that the server would not take. A block then starts again from there. */
  refusals = 0;
  progress = 0;
  isKnown = false;

  /** @type {{key: string, entry: Entry}[]} */
  #outbox;
  /** @type {Turn | undefined} */
  #turn;
  /** @type {Promise<void> | undefined} */
  #sending;
  #count = 0;

  /**
   * @param {string} token
   * @param {{number: number, isLatest: () => boolean}} tab
   * @param {Welcome["endings"]} endings
   */
  constructor(token, tab, endings) {
    this.token = token;
    this.tab = tab;
    this.endings = endings;
    this.store = new Store(token);
    this.#outbox = this.store.keys("entry").map((key) => ({ key, entry: this.store.get(key) }));
    this.#outbox = this.#outbox.filter(({ entry }) => entry); // Another tab may have just sent it.
  }

  /** @param {Entry} entry */
  send(entry) {
    const { tab, endings } = this;
    if (!tab.isLatest()) this.ending = endings.other_tab;
    if (this.ending) return;
    const key = `entry ${tab.number} ${String(this.#count++).padStart(6, "0")}`;
    if (entry.kind !== "arrival") this.store.set(key, entry);
    this.#outbox.push({ key, entry });
    this.#start();
  }

  /**
   * What to do next, once the server has everything. Nothing, if the session is over or unknown.
   */
  async next() {
    if (!this.#turn && !this.ending) this.#start();
    await this.#sending;
    return this.ending ? undefined : this.#turn;
  }

  /** The ending, if the session has been ended at the server. */
  async check() {
    this.#start();
    await this.#sending;
    return this.ending;
  }

  /** It can follow an ending, since someone who has finished may still want to be erased. */
  stop(/** @type {boolean} */ keep) {
    this.ending = undefined;
    this.send({ kind: "stop", keep });
    return this.check();
  }

  #start() {
    this.#sending ??= this.#sendAll();
  }

  async #sendAll() {
    await sleep(0); // The frame that is being drawn comes first.
    while ((await this.#exchange()) && this.#outbox.length);
    this.#sending = undefined;
  }

  /** Whether more may be sent. @returns {Promise<boolean>} */
  async #exchange() {
    const { token, tab, endings } = this;
    const entries = this.#outbox.slice(0, BATCH).map(({ entry }) => entry);
    // The questions of a questionnaire share an id until there is a new answer.
    const has = this.#turn?.ask.kind === "question" ? "" : (this.#turn?.id ?? "");
    const opening = !this.isKnown;
    const answer = await request("report", { token, tab: tab.number, has, opening, entries });
    if (answer.reason === "unknown" && !this.isKnown) return false;
    this.isKnown = true;
    if (answer.reason === "other_tab" || answer.reason === "ended") {
      this.ending = endings[answer.reason];
      return false;
    }
    if (answer.refused || ["malformed", "too_large"].includes(answer.reason)) {
      this.refusals += 1;
      // What followed it cannot be stored either, but a wish to stop still holds.
      const stop = this.#outbox.findIndex(({ entry }) => entry.kind === "stop");
      this.#forget(stop > 0 ? stop : this.#outbox.length);
    } else if (!answer.reason) this.#forget(entries.length);
    if (answer.reason) {
      await sleep(LONGEST_WAIT); // Perhaps the server has been started on the wrong folder.
      return this.#exchange();
    }
    this.ending = answer.end ?? this.ending;
    if (!answer.end) this.#note(answer);
    return true;
  }

  /** @param {number} count */
  #forget(count) {
    for (const { key } of this.#outbox.splice(0, count)) this.store.remove(key);
  }

  /** @param {{id: string, ask?: Ask, done: number, clock: number, progress?: number}} answer */
  #note({ id, ask, done, clock, progress }) {
    const received = performance.now();
    this.progress = progress ?? this.progress;
    this.#turn = {
      id,
      ask: ask ?? /** @type {Turn} */ (this.#turn).ask,
      done,
      clock: (time) => clock + Math.max(time - received, 0) / 1000,
    };
  }
}
