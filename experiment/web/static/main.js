// From the link to the last page: consent, the screen's checks, and then the session.

import { Link, request } from "./link.js";
import { playSession } from "./plugins.js";
import { Screen } from "./screen.js";
import { element, Sheets } from "./sheets.js";
import { Store } from "./store.js";

const stage = /** @type {HTMLElement} */ (document.getElementById("stage"));
/** @type {Welcome} */
const study = await request("welcome");
const sheets = new Sheets(stage, study);

function whoIsThis() {
  const given = new Map(
    [...new URLSearchParams(location.search)].map(([name, id]) => [name.toLowerCase(), id.trim()]),
  );
  const onPlatform = study.platformIds.map((name) => given.get(name.toLowerCase())).find(Boolean);
  return { id: onPlatform ?? given.get("participant") ?? "", on_platform: Boolean(onPlatform) };
}

/** The tab that was opened last has the session, and any other stops. @param {Store} store */
function takeOver(store) {
  const number = Math.max(Date.now(), (store.get("tab") ?? 0) + 1);
  const isLatest = () => (store.get("tab") ?? 0) <= number;
  addEventListener("storage", () => {
    if (isLatest() || !stage.isConnected) return;
    stage.replaceWith(element("main", ""));
    const notice = /** @type {HTMLElement} */ (document.querySelector("main"));
    new Sheets(notice, study).end({ text: study.text.other_tab });
  });
  return store.set("tab", number) ? { number, isLatest } : undefined;
}

/** They can agree only on the last page, and so not to text that was never shown. */
async function consents() {
  const { consent, keys } = study;
  for (let at = 0; ; ) {
    const onward = at === consent.length - 1 ? [keys.yes, keys.no] : [keys.proceed];
    const key = await sheets.read(consent[at], at ? [...onward, keys.back] : onward);
    if (key !== keys.back && at === consent.length - 1) return key === keys.yes;
    at += key === keys.back ? -1 : 1;
  }
}

/**
 * An earlier study at the same address may have left a token, which this server does not know.
 * @param {Store} store
 */
async function earlierSession(store) {
  /** @type {string[]} */
  const tokens = store.get("tokens") ?? [];
  const tab = tokens.length ? takeOver(store) : undefined;
  for (const token of tab ? tokens : []) {
    const link = new Link(token, /** @type {NonNullable<typeof tab>} */ (tab), study.text);
    await sheets.patiently(link.next());
    if (link.isKnown) return { link, tab };
  }
  return { tab };
}

/** @returns {Promise<Ending>} */
async function takePart() {
  const { text } = study;
  const person = whoIsThis();
  if (!/^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$/.test(person.id)) return { text: text.no_id };
  if (!Store.works()) return { text: text.no_storage };
  const store = new Store(person.id.toLowerCase());
  const screen = new Screen(sheets);
  let { link, tab } = await earlierSession(store);
  if (link?.ending) return link.ending;
  if (!link && study.closed) return { text: text[study.closed] };
  await screen.checkDevice();
  if (link) {
    link.send({ kind: "arrival", browser: await screen.setUp() });
  } else {
    if (!(await consents())) return { text: text.declined };
    const browser = await screen.setUp();
    const bytes = [...crypto.getRandomValues(new Uint8Array(32))];
    const token = bytes.map((byte) => byte.toString(16).padStart(2, "0")).join("");
    if (!store.set("tokens", [token, ...(store.get("tokens") ?? [])]))
      return { text: text.no_storage };
    const enrolment = { token, ...person, agreed: true, browser };
    const { reason } = await sheets.patiently(request("enrol", enrolment));
    if (reason) return { text: text[reason] ?? text.ended };
    tab ??= takeOver(store);
    if (!tab) return { text: text.no_storage };
    link = new Link(token, tab, text);
    link.isKnown = true;
  }
  await playSession({ link, sheets, screen }, stage);
  link.store.remove("draft");
  return link.ending ?? { text: text.ended };
}

for (const [name, colour] of Object.entries(study.colours)) {
  document.documentElement.style.setProperty(`--${name}`, colour);
}
document.documentElement.style.setProperty("--font", JSON.stringify(study.font));
sheets.end(await takePart());
