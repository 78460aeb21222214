// Questions. The server judges each answer, and asks again if it will not do.

import { onKeys } from "./keys.js";
import { element } from "./sheets.js";

const MAX_CHARACTERS = 5000;
const MAX_NUMBER_CHARACTERS = 9;
/** @type {Record<string, number>} */
const MOVES = { left: -1, right: 1, down: -10, up: 10, home: -100, end: 100 };

/**
 * @typedef {(answer: Answer) => void} Change
 * @typedef {{control: HTMLElement, onKey?: (key: string) => void}} Field
 */

/** @param {number} value @param {number} most */
const within = (value, most) => Math.min(Math.max(value, 0), most);

/**
 * @param {Form & {kind: "typing"}} form
 * @param {Answer} draft
 * @param {Change} change
 * @returns {Field}
 */
function typing(form, draft, change) {
  const control = form.range ? element("input", "typed") : element("textarea", "typed");
  const maxLength = form.range ? MAX_NUMBER_CHARACTERS : MAX_CHARACTERS;
  // Some browsers send what is typed to their makers, to check its spelling.
  Object.assign(control, { maxLength, dir: "auto", spellcheck: false, autocomplete: "off" });
  control.value = draft.typed ?? form.typed;
  control.ariaLabel = form.question;
  // The limit can cut an emoji in half, and no file can hold half of one.
  const note = () => change({ typed: control.value.replace(/\p{Surrogate}/gu, "") });
  control.addEventListener("input", note);
  note();
  return { control };
}

/**
 * @param {Form & {kind: "choosing"}} form
 * @param {Answer} draft
 * @param {Change} change
 * @returns {Field}
 */
function choosing({ options }, draft, change) {
  let chosen = draft.number ?? null;
  const buttons = options.map((text, row) => element("button", "option", `${row + 1}.  ${text}`));
  /** @param {number | null} number */
  const choose = (number) => {
    chosen = number;
    for (const [row, button] of buttons.entries()) button.ariaPressed = String(row === number);
    change({ number });
  };
  for (const [row, button] of buttons.entries()) button.onclick = () => choose(row);
  choose(chosen);
  const last = options.length - 1;
  /** @param {string} key */
  const onKey = (key) => {
    if (Number(key) >= 1 && Number(key) <= options.length) choose(Number(key) - 1);
    else if (key === "down") choose(within((chosen ?? -1) + 1, last));
    else if (key === "up") choose(within((chosen ?? last + 1) - 1, last));
  };
  return { control: element("div", "options", ...buttons), onKey };
}

/**
 * @param {Form & {kind: "marking"}} form
 * @param {Answer} draft
 * @param {Change} change
 * @returns {Field}
 */
function marking(form, draft, change) {
  let at = draft.number ?? null;
  const mark = element("div", "mark");
  const track = element("div", "track", mark);
  /** There is no mark at first, so that it anchors nobody. @param {number | null} number */
  const move = (number) => {
    at = number;
    mark.hidden = number === null;
    mark.style.left = `${number}%`;
    change({ number });
  };
  /** @param {PointerEvent} event */
  const point = (event) => {
    const { left, width } = track.getBoundingClientRect();
    if (event.buttons) move(within(Math.round((100 * (event.clientX - left)) / width), 100));
  };
  Object.assign(track, { onpointerdown: point, onpointermove: point });
  move(at);
  const ends = element("div", "ends", ...form.ends.map((text) => element("p", "", text)));
  /** @param {string} key */
  const onKey = (key) => key in MOVES && move(within((at ?? 50) + MOVES[key], 100));
  return { control: element("div", "line", track, ends), onKey };
}

/** @param {Form} form @param {Answer} draft @param {Change} change */
function fieldFor(form, draft, change) {
  if (form.kind === "typing") return typing(form, draft, change);
  return form.kind === "choosing" ? choosing(form, draft, change) : marking(form, draft, change);
}

/**
 * What is half typed is kept, in case the page is opened again.
 * @param {import("./plugins.js").Session} session
 * @param {QuestionAsk} ask
 * @returns {Promise<Answer>}
 */
export function answerTo({ sheets, link }, { form, place }) {
  const draft = link.store.get("draft");
  /** @type {Answer} */
  let answer = draft?.place === place ? draft.answer : {};
  const { control, onKey } = fieldFor(form, answer, (changed) => {
    answer = changed;
    link.store.set("draft", { place, answer });
  });
  const { footer } = sheets.show({ text: form.question, footer: form.help }, control);
  footer.classList.toggle("refused", form.refused);
  if (form.refused) control.after(footer); // They are looking at the box, so the help comes there.
  control.focus();
  return new Promise((resolve) => {
    const stop = onKeys((key, event) => {
      if (key !== "return") {
        if (onKey) onKey(key);
        else control.focus();
      } else if (!event.shiftKey) {
        event.preventDefault();
        if (event.repeat) return;
        stop();
        resolve(answer);
      }
    }, true);
  });
}
