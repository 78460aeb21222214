// What this browser keeps for one participant, so that it outlasts the tab.

export class Store {
  #prefix;

  /** @param {string} name */
  constructor(name) {
    this.#prefix = `subspace ${location.pathname} ${name} `;
  }

  static works() {
    try {
      return localStorage.length >= 0;
    } catch {
      return false;
    }
  }

  /** @param {string} key */
  get(key) {
    return JSON.parse(localStorage.getItem(this.#prefix + key) ?? "null");
  }

  /** @param {string} key @param {unknown} value */
  set(key, value) {
    try {
      localStorage.setItem(this.#prefix + key, JSON.stringify(value));
      return true;
    } catch {
      return false; // It is full. An entry is still in memory, and is still sent.
    }
  }

  /** @param {string} key */
  remove(key) {
    localStorage.removeItem(this.#prefix + key);
  }

  /** In alphabetical order. @param {string} start */
  keys(start) {
    const own = Object.keys(localStorage).filter((key) => key.startsWith(this.#prefix + start));
    return own.map((key) => key.slice(this.#prefix.length)).sort();
  }
}
