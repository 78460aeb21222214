// The participant's screen: whether it will do, and how large a degree is on it.

import { measurePeriod, sleep } from "./frames.js";
import { onKeys } from "./keys.js";
import { element } from "./sheets.js";

const CARD_CM = 8.56;
const NOMINAL_CARD_PX = 324; // at 96 pixels an inch
const CARD_PX = [150, 900];
const CM_PER_DEG_AT_1_CM = 0.017455; // as PsychoPy has it

/** @type {[string, RegExp][]} */
const BROWSERS = [
  ["Edge", /Edg\/(\d+)/],
  ["Opera", /OPR\/(\d+)/],
  ["Firefox", /Firefox\/(\d+)/],
  ["Chrome", /Chrome\/(\d+)/],
  ["Safari", /Version\/(\d+).*Safari/],
];

function browserName() {
  for (const [name, pattern] of BROWSERS) {
    const found = pattern.exec(navigator.userAgent);
    if (found) return `${name} ${found[1].slice(0, 4)}`;
  }
  return "other";
}

function isHandheld() {
  const touchAlone =
    matchMedia("(pointer: coarse)").matches && !matchMedia("(any-pointer: fine)").matches;
  return touchAlone || /Mobi|Android|iPad/.test(navigator.userAgent);
}

export class Screen {
  period = 0;
  /** False until it has been granted, since some browsers never do. */
  keepsFull = false;
  #cardDots = 0; // in the screen's own pixels, which zooming the page does not change
  #sizedByCard = false;
  #sizeWaived = false;
  #sheets;

  /** @param {import("./sheets.js").Sheets} sheets */
  constructor(sheets) {
    this.#sheets = sheets;
    this.study = sheets.study;
    addEventListener("resize", () => this.#setDegree());
  }

  get #pxPerCm() {
    return this.#cardDots / devicePixelRatio / CARD_CM;
  }

  get #pxPerDeg() {
    return this.#pxPerCm * this.study.distanceCm * CM_PER_DEG_AT_1_CM;
  }

  get isTooSmall() {
    const { smallestWindow, extentDeg } = this.study;
    /** @param {number} px @param {number} axis */
    const short = (px, axis) =>
      px < Math.max(smallestWindow[axis], extentDeg[axis] * this.#pxPerDeg);
    return !this.#sizeWaived && [innerWidth, innerHeight].some(short);
  }

  /** It never resolves on a phone, unless this is a pilot. */
  async checkDevice() {
    const { pilot, text, keys } = this.study;
    if (isHandheld()) {
      await this.#sheets.read(
        { text: text.phone, footer: pilot ? text.proceed : "" },
        pilot ? [keys.proceed] : [],
      );
    }
    await this.#waitForRoom();
  }

  async setUp() {
    await this.#askForFull();
    const measuring = measurePeriod();
    await this.#sizeByCard();
    await this.#waitForRoom();
    this.period = await this.#sheets.patiently(measuring);
    return this.#description();
  }

  /** Before trials, since the window may have been changed on any page. */
  async makeReady() {
    if (this.keepsFull && !document.fullscreenElement) await this.#askForFull();
    await this.#waitForRoom();
  }

  /** @param {PageContent} page @param {string} key */
  async fillOnKey(page, key) {
    /** @type {Promise<unknown> | undefined} */
    let granting;
    await this.#sheets.read(page, [key], () => {
      if (!document.fullscreenElement) granting = document.documentElement.requestFullscreen?.();
    });
    this.#sheets.display.replaceChildren();
    await Promise.race([granting, sleep(3000)]).catch(() => {});
    this.keepsFull = Boolean(document.fullscreenElement);
  }

  #askForFull() {
    const { text, keys } = this.study;
    return this.fillOnKey({ text: text.full_screen, footer: text.proceed }, keys.proceed);
  }

  async #waitForRoom() {
    if (!this.isTooSmall) return;
    const { pilot, text, keys } = this.study;
    this.#sheets.show({ text: text.too_small, footer: pilot ? text.proceed : "" });
    const stop = onKeys((key) => {
      this.#sizeWaived ||= pilot && key === keys.proceed;
    });
    while (this.isTooSmall) await sleep(50);
    stop();
  }

  /** Outside a pilot the box starts at its smallest, so that nobody can pass it by. */
  #sizeByCard() {
    const { pilot, text, keys } = this.study;
    const [min, max] = CARD_PX;
    const card = element("div", "card");
    const slider = Object.assign(element("input", "card-size"), { type: "range", min, max });
    const { body, footer } = this.#sheets.show({ text: text.card }, slider, card);
    body.style.justifyContent = "start"; // The slider stays still as the box grows.
    /** @param {number} px @param {boolean} byThem */
    const resize = (px, byThem) => {
      slider.valueAsNumber = px;
      card.style.width = `${slider.value}px`;
      this.#sizedByCard = byThem && slider.valueAsNumber > min;
      footer.textContent = pilot || this.#sizedByCard ? text.proceed : "";
    };
    resize(pilot ? NOMINAL_CARD_PX : min, false);
    slider.addEventListener("input", () => resize(slider.valueAsNumber, true));
    return new Promise((resolve) => {
      const stop = onKeys((key, event) => {
        const step = { left: -2, right: 2 }[key];
        if (step) {
          event.preventDefault();
          resize(slider.valueAsNumber + step, true);
        } else if (key === keys.proceed && !event.repeat && footer.textContent) {
          stop();
          this.#cardDots = slider.valueAsNumber * devicePixelRatio;
          this.#setDegree();
          resolve(undefined);
        }
      }, true);
    });
  }

  #setDegree() {
    document.documentElement.style.setProperty("--deg", `${this.#pxPerDeg}px`);
  }

  #description() {
    return {
      browser: browserName(),
      system: /Windows|Mac OS|CrOS|Android|Linux/.exec(navigator.userAgent)?.[0] ?? "other",
      screen_px: [screen.width, screen.height],
      window_px: [innerWidth, innerHeight],
      refresh_hz: Math.max(Number((1000 / this.period).toFixed(2)), 0.1),
      px_per_cm: Number(this.#pxPerCm.toFixed(2)),
      sized_by_card: this.#sizedByCard,
      full_screen: this.keepsFull,
    };
  }
}
