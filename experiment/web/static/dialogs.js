// What is asked over a page, which stays as it was: whether to stop, and whether anyone is there.

import { sleep } from "./frames.js";
import { radios } from "./questions.js";
import { element } from "./sheets.js";

/**
 * @param {import("./sheets.js").Sheets} sheets
 * @param {string} text
 * @param {Node[]} extras
 * @param {import("./sheets.js").Button[]} buttons Besides the one that closes it.
 */
function open(sheets, text, extras = [], buttons = []) {
  const words = Object.assign(element("p", "text", text), { id: "asked", tabIndex: -1 });
  const row = sheets.buttons([[sheets.study.text.go_on, () => dialog.close()], ...buttons]);
  const dialog = element("dialog", "", words, ...extras, row);
  dialog.setAttribute("aria-labelledby", words.id);
  dialog.addEventListener("close", () => {
    dialog.remove();
    sheets.handsAway = true;
    sheets.focus();
  });
  document.querySelector("main")?.append(dialog);
  dialog.showModal();
  words.focus();
  return dialog;
}

/**
 * `stop` is told whether their data may be kept. Neither answer is chosen for them.
 * @param {import("./sheets.js").Sheets} sheets
 * @param {boolean} hasData
 * @param {(keep: boolean) => void} stop
 */
export function offerToStop(sheets, hasData, stop) {
  const { text, contact } = sheets.study;
  const { group, inputs } = radios([text.keep, text.erase], "asked");
  const confirm = () => {
    if (!hasData || inputs.every((input) => input.reportValidity())) stop(inputs[0].checked);
  };
  const extras = [...(hasData ? [group] : []), element("p", "place", contact)];
  open(sheets, hasData ? text.stop_question : text.stop_early, extras, [[text.stop_now, confirm]]);
}

/**
 * Tells the server that someone is reading, and warns them before they lose their place.
 * @param {import("./plugins.js").Session} session
 * @param {(ending: Ending) => void} onEnded
 */
export async function keepPlace({ link, sheets }, onEnded) {
  let isActive = true;
  /** @type {HTMLDialogElement | undefined} */
  let warning;
  /** @param {string} state */
  const message = (state) => JSON.stringify({ token: link.token, state });
  const tell = async () => {
    const body = message(isActive ? "active" : document.hidden ? "hidden" : "visible");
    isActive = false;
    const sent = { method: "POST", body, signal: AbortSignal.timeout(10_000) };
    return fetch("here", sent)
      .then((response) => response.json())
      .catch(() => ({}));
  };
  for (const name of ["keydown", "pointerdown", "pointermove", "wheel", "input"]) {
    const note = () => {
      const isNews = !isActive && warning?.open;
      isActive = true;
      if (isNews) navigator.sendBeacon("here", message("active"));
    };
    addEventListener(name, note, { capture: true, passive: true });
  }
  const isOn = () => !link.ending && sheets.display.isConnected;
  addEventListener("pagehide", () => isOn() && navigator.sendBeacon("here", message("closed")));
  while (isOn()) {
    const inTrials = () => document.querySelector("main .scene");
    const { warn, over, reason, again = 10 } = inTrials() ? {} : await tell();
    const ending = (over || reason === "unknown") && !link.ending && (await link.check());
    if (
      ending &&
      !ending.pages &&
      ending.name !== "finished" &&
      !inTrials() &&
      sheets.display.isConnected
    ) {
      return onEnded(ending);
    }
    if (warn && !isActive && isOn() && !inTrials() && !document.querySelector("dialog")) {
      warning = open(sheets, sheets.study.text.still_there);
    }
    await sleep(1000 * again);
  }
}
