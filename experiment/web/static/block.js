// A block of trials, with no need of the network. The server has said where each key leads.

import { Frames } from "./frames.js";
import { onKeys } from "./keys.js";
import { madeFrom } from "./parts.js";
import { countDown, element } from "./sheets.js";

const SECONDS_TO_GET_READY = 3;

/** Why there has been a pause since the last trial. It may have been in the block before. */
const pauses = new Set();

export class BlockPlayer {
  /** @type {{key: string, time: number}[]} */
  #presses = [];
  /** @type {Element[]} */
  #parts = [];
  #scene = element("div", "scene");
  #disturbance = "";
  #wantsPause = false;
  #frames;
  #session;
  #turn;

  /** @param {import("./plugins.js").Session} session @param {Turn<BlockAsk>} turn */
  constructor(session, turn) {
    this.#session = session;
    this.#turn = turn;
    this.#frames = new Frames(session.screen.period);
  }

  async play() {
    const { link, sheets } = this.#session;
    const { ask, done } = this.#turn;
    const refusals = link.refusals;
    await sheets.patiently(this.#makeParts());
    const watching = new AbortController();
    this.#watch(watching.signal);
    await this.#begin();
    for (let index = done; index < ask.trials.length; index += 1) {
      if (link.ending || link.refusals > refusals) break;
      await this.#playTrial(index);
      if (this.#wantsPause || this.#disturbance) await this.#pause();
    }
    watching.abort();
  }

  async #makeParts() {
    const unseen = element("div", "scene");
    unseen.style.visibility = "hidden";
    document.body.append(unseen);
    const { dotsPerDeg } = this.#session.screen;
    const making = this.#turn.ask.parts.map((part) => madeFrom(part, unseen, dotsPerDeg));
    this.#parts = await Promise.all(making);
    unseen.remove();
  }

  /** @param {AbortSignal} signal */
  #watch(signal) {
    const { screen } = this.#session;
    /** @param {EventTarget} target @param {string} name @param {() => string | false} reason */
    const watch = (target, name, reason) => {
      const note = () => {
        this.#disturbance = reason() || this.#disturbance;
      };
      target.addEventListener(name, note, { signal });
    };
    watch(document, "visibilitychange", () => document.hidden && "hidden");
    watch(window, "blur", () => this.#disturbance || "unfocused");
    watch(document, "fullscreenchange", () => !document.fullscreenElement && "windowed");
    watch(window, "resize", () => screen.isTooSmall && "windowed");
    onKeys((key, event) => {
      // While a page is up, its buttons need their keys. A key that is held down counts once.
      if (!this.#scene.isConnected || event.repeat) return;
      if (key) event.preventDefault();
      if (key === this.#turn.ask.pause.key) this.#wantsPause = true;
      else this.#presses.push({ key, time: event.timeStamp });
    }, signal);
    this.#scene.addEventListener("pointerdown", (event) => this.#click(event), { signal });
  }

  /** Words lie over their button, so it is found by its bounds. @param {PointerEvent} event */
  #click({ button, clientX: x, clientY: y, timeStamp: time }) {
    for (const shape of button === 0 ? this.#scene.querySelectorAll("[data-key]") : []) {
      const { left, right, top, bottom } = shape.getBoundingClientRect();
      const key = shape.getAttribute("data-key") ?? "";
      if (left <= x && x <= right && top <= y && y <= bottom) this.#presses.push({ key, time });
    }
  }

  async #begin() {
    const { screen, sheets } = this.#session;
    this.#disturbance = "";
    await sheets.undisturbed();
    await screen.makeReady();
    const isClicked = this.#turn.ask.isClicked;
    this.#scene.style.cursor = isClicked ? "default" : "";
    while (sheets.handsAway && !isClicked) {
      // Someone who has clicked, or waited, needs time to find the keys.
      sheets.handsAway = false;
      await countDown(sheets.show({ text: sheets.study.text.starting }).text, SECONDS_TO_GET_READY);
      await sheets.undisturbed();
      await screen.makeReady();
    }
    this.#scene.replaceChildren();
    sheets.display.replaceChildren(this.#scene);
    this.#wantsPause = false;
    // Keys do not reach someone who has clicked on another window during the countdown.
    const isAway = this.#disturbance && !document.hasFocus();
    this.#disturbance = document.hidden ? "hidden" : isAway ? "unfocused" : "";
    // After long work, as in making gratings, the first frame is stamped from before that work.
    await this.#frames.start();
    await this.#frames.start();
  }

  async #pause() {
    const { page, proceed } = this.#turn.ask.pause;
    pauses.add(this.#disturbance || "paused");
    await this.#session.screen.fillOnKey(page, proceed);
    await this.#begin();
  }

  /**
   * A trial that is paused before its answer begins again. After it, it goes on.
   * @param {number} index
   */
  async #playTrial(index) {
    const { id, ask, clock } = this.#turn;
    const { order, first } = ask.trials[index];
    /** @type {Step[]} */
    let steps = [];
    for (let node = ask.nodes[first]; ; ) {
      this.#scene.replaceChildren(...ask.scenes[node.scene].map((part) => this.#parts[part]));
      const onset = this.#frames.time;
      const keys = Object.keys(node.onKey);
      const asks = keys.length > 0;
      // With these, a script can try a study through without knowing its stimuli.
      Object.assign(this.#scene.dataset, { trial: order, screen: steps.length, keys });
      if (!asks && node.onTime === null) {
        steps.push({ onset: clock(onset) });
        const troubles = { pauses: [...pauses], dropped_frames: this.#frames.takeDropped() };
        this.#session.link.send({ kind: "trial", to: id, index, order, steps, ...troubles });
        pauses.clear();
        await this.#hold(node, onset);
        return;
      }
      const isAnswered = steps.some((step) => step.key);
      const press = await this.#hold(node, onset, !isAnswered);
      if (press === "paused") {
        await this.#pause();
        if (!isAnswered) [node, steps] = [ask.nodes[first], []];
        if (!isAnswered || asks) continue;
      }
      const pressed = press && press !== "paused" ? press : undefined;
      steps.push({ onset: clock(onset), key: pressed?.key, pressed: clock(pressed?.time ?? 0) });
      node = ask.nodes[pressed ? node.onKey[pressed.key] : Number(node.onTime)];
    }
  }

  /**
   * It returns in the frame in which the next screen is due.
   * @param {TrialNode} node
   * @param {number} onset
   * @param {boolean} mayPause The pause key acts at once only where no deadline would end the wait.
   */
  async #hold({ seconds, onKey }, onset, mayPause = false) {
    const frames = this.#frames;
    const deadline = onset + 1000 * (seconds ?? Infinity);
    this.#presses = [];
    for (;;) {
      await frames.next();
      const isOver = seconds !== null && frames.since(onset) >= frames.whole(seconds);
      const latest = isOver ? deadline : Math.min(deadline, frames.time);
      const press = this.#presses.find(
        ({ key, time }) => Object.hasOwn(onKey, key) && onset <= time && time <= latest,
      );
      if (press) return press;
      if (this.#disturbance || (mayPause && seconds === null && this.#wantsPause)) return "paused";
      if (isOver) return undefined;
    }
  }
}
