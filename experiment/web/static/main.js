// From the link to the last page: consent, the screen's checks, and then the session.

import { keepPlace, offerToStop } from "./dialogs.js";
import { end, whoIsThis } from "./endings.js";
import { Link, request } from "./link.js";
import { playSession } from "./plugins.js";
import { isHandheld, Screen } from "./screen.js";
import { element, Sheets } from "./sheets.js";
import { Store } from "./store.js";

const stage = /** @type {HTMLElement} */ (document.getElementById("stage"));
/** @type {Welcome} */
const study = await request("welcome");
const { endings, keys, text } = study;
const sheets = new Sheets(stage, study);
const person = whoIsThis(study);

/** Whatever was going on is left with a stage that nobody sees. */
function freshSheets() {
  const fresh = Object.assign(element("main", ""), { id: "stage" });
  document.querySelector("main")?.replaceWith(fresh);
  return new Sheets(fresh, study);
}

/** The tab that was opened last has the session, and any other stops. @param {Store} store */
function takeOver(store) {
  const number = Math.max(Date.now(), (store.get("tab") ?? 0) + 1);
  const isLatest = () => (store.get("tab") ?? 0) <= number;
  addEventListener("storage", () => {
    if (!isLatest() && stage.isConnected) end(freshSheets(), endings.other_tab);
  });
  return store.set("tab", number) ? { number, isLatest } : undefined;
}

/**
 * An earlier study at the same address may have left a token, which this server does not know.
 * @param {Store} store
 * @param {string | null} key From a link of their own. It serves as a token in any browser.
 * @param {ReturnType<typeof takeOver>} [tab] If this tab took over twice, it would stop itself.
 */
async function earlierSession(store, key, tab) {
  /** @type {string[]} */
  const tokens = key ? [key] : (store.get("tokens") ?? []);
  if (tokens.length) tab ??= takeOver(store);
  for (const token of tab ? tokens : []) {
    const link = new Link(token, /** @type {NonNullable<typeof tab>} */ (tab), endings);
    await sheets.patiently(link.next());
    if (link.isKnown) return { link, tab };
  }
  return { tab };
}

/** @param {Link} link */
function forgetDrafts({ store }) {
  for (const key of store.keys("draft")) store.remove(key);
}

/** @param {Link} [link] With none, nothing has been stored. */
function allowStopping(link) {
  /** @param {boolean} keep */
  const stop = async (keep) => {
    const last = freshSheets();
    if (!link) return end(last, endings.declined);
    forgetDrafts(link);
    const ending = await last.patiently(link.stop(keep));
    return end(last, { ...(ending ?? endings.ended), pages: [] });
  };
  sheets.onStop = () => offerToStop(sheets, Boolean(link), stop);
}

/** A new session, or why there is none. @param {Store} store @param {Screen} screen */
async function enrol(store, screen) {
  allowStopping();
  /** @type {[string, string][]} */
  const answers = [
    [keys.yes, text.agree],
    [keys.no, text.decline],
  ];
  if ((await sheets.leafThrough("consent", study.consent, { answers })) !== keys.yes) {
    return { reason: "declined" };
  }
  const browser = await screen.setUp(null);
  await sheets.undisturbed();
  sheets.onStop = undefined; // Until the server answers, nobody knows whether anything is stored.
  const bytes = [...crypto.getRandomValues(new Uint8Array(32))];
  const token = bytes.map((byte) => byte.toString(16).padStart(2, "0")).join("");
  if (!store.set("tokens", [token, ...(store.get("tokens") ?? [])]))
    return { reason: "no_storage" };
  const enrolment = { token, ...person, agreed: true, browser };
  const { reason } = await sheets.patiently(request("enrol", enrolment));
  return { token, reason };
}

/** @returns {Promise<[ending: Ending, isBack?: boolean]>} */
async function takePart() {
  if (!/^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$/.test(person.id)) return [endings.no_id];
  if (!Store.works()) return [endings.no_storage];
  const store = new Store(person.id.toLowerCase());
  const screen = new Screen(sheets);
  const ownKey = new URLSearchParams(location.search).get("key");
  const isOwnLink = study.sessions > 1 && ownKey !== null;
  if (isOwnLink && !/^[0-9a-f]{64}$/.test(ownKey)) return [endings.no_id];
  let { link, tab } = await earlierSession(store, isOwnLink ? ownKey : null);
  if (isOwnLink && !link) return [endings.ended];
  const { reason, key } = link ? {} : await sheets.patiently(request("knock", person));
  if (reason) return [endings[reason] ?? endings.no_id];
  if (key) {
    store.set("tokens", [key]);
    ({ link, tab } = await earlierSession(store, key, tab));
  }
  if (link) allowStopping(link);
  if (link?.ending) return [link.ending, true];
  if (isHandheld()) {
    if (!study.pilot) return [endings.phone];
    await sheets.read({ text: text.phone, footer: text.proceed }, [keys.proceed]);
  }
  const isBack = Boolean(link);
  if (!link) {
    await screen.checkSize();
    const { token, reason } = await enrol(store, screen);
    if (reason || !token) return [endings[reason] ?? endings.ended];
    tab ??= takeOver(store);
    if (!tab) return [endings.no_storage];
    link = new Link(token, tab, endings);
    link.isKnown = true;
    allowStopping(link);
  }
  screen.hasSession = true;
  keepPlace({ link, sheets, screen }, (ending) => end(freshSheets(), ending));
  if (isBack) {
    const browser = await screen.setUp(store.get("card"));
    link.send({ kind: "arrival", browser, study_id: person.study_id });
  }
  store.set("card", screen.card);
  await playSession({ link, sheets, screen }, stage);
  if (link.ending !== endings.other_tab) forgetDrafts(link);
  return [link.ending ?? endings.ended];
}

for (const [name, colour] of Object.entries(study.colours)) {
  document.documentElement.style.setProperty(`--${name}`, colour);
}
document.documentElement.style.setProperty("--font", JSON.stringify(study.font));
takePart().then((outcome) => end(sheets, ...outcome));
