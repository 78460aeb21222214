// Whom the link names, the last page, and its way back to their platform.

import { element } from "./sheets.js";

/** Seconds before they are sent on. Any other ending they may mend, so it waits for a click. */
const STAYS = new Map([
  ["finished", 3],
  ["declined", 8],
  ["stopped", 8],
  ["timed_out", 8],
]);

/** @param {Welcome} study */
export function whoIsThis(study) {
  const given = new Map(
    [...new URLSearchParams(location.search)].map(([name, id]) => [name.toLowerCase(), id.trim()]),
  );
  const onPlatform = study.platformIds.map((name) => given.get(name.toLowerCase())).find(Boolean);
  return {
    id: onPlatform ?? given.get("participant") ?? "",
    on_platform: Boolean(onPlatform),
    study_id: given.get("study_id") ?? "",
    signature: given.get("prolific_token") ?? "",
  };
}

/** @param {Ending} ending @param {Welcome} study */
const addressOf = ({ address }, study) =>
  address?.replaceAll("{id}", encodeURIComponent(whoIsThis(study).id));

/** With its dates in this browser's language and time zone. @param {Ending} ending */
function dated({ text, times = {} }) {
  const format = new Intl.DateTimeFormat([], { dateStyle: "full", timeStyle: "short" });
  return text.replace(/\{(\w+)\}/g, (all, name) =>
    times[name] ? format.format(1000 * times[name]) : all,
  );
}

/** The link by which they come back. @param {Ending} ending @param {import("./sheets.js").Sheets} sheets */
function ownLink({ link }, sheets) {
  if (!link) return [];
  const address = new URL(link, location.href).href;
  const shown = element("p", "own-link", address);
  const copy = element("button", "", sheets.study.text.copy_link);
  copy.addEventListener("click", async () => {
    getSelection()?.selectAllChildren(shown); // Without HTTPS there is no clipboard to write to.
    await navigator.clipboard?.writeText(address);
    if (navigator.clipboard) copy.textContent = sheets.study.text.copied;
  });
  return [shown, copy];
}

/** Its code and its link. @param {Ending} ending @param {Welcome} study */
export function wayBack(ending, study) {
  const { code, leave } = study.text;
  const href = addressOf(ending, study);
  const parts = [];
  if (ending.code) parts.push(element("p", "code", code.split("{code}").join(ending.code)));
  if (href) parts.push(Object.assign(element("a", "", leave), { href }));
  return parts;
}

/**
 * @param {import("./sheets.js").Sheets} sheets
 * @param {Ending} ending
 * @param {boolean} isBack Someone who has come back is given the code on every page.
 */
export async function end(sheets, ending, isBack = false) {
  const { study } = sheets;
  const extras = isBack ? wayBack({ ...ending, address: "" }, study) : [];
  sheets.progress = undefined;
  // A tab that is left open between two sessions must not skip the second one's pages.
  const name = ending.link ? ending.name : "closing";
  await sheets.leafThrough(name, ending.pages ?? [], { extras });
  await sheets.undisturbed();
  if (ending.pages) history.replaceState({ [name]: ending.pages.length }, "");
  sheets.onStop = undefined;
  sheets.show({ text: dated(ending) }, [...ownLink(ending, sheets), ...wayBack(ending, study)]);
  if (document.fullscreenElement) document.exitFullscreen();
  const [address, seconds] = [addressOf(ending, study), STAYS.get(ending.name)];
  if (address && seconds) setTimeout(() => location.assign(address), 1000 * seconds);
}
