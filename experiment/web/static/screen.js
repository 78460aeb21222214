// The participant's screen: whether it will do, and how large a degree is on it.

import { CARD_CM, dotsPerPx, screenName, sizeByCard } from "./card.js";
import { wayBack } from "./endings.js";
import { measureClock, measurePeriod, sleep } from "./frames.js";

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

export function isHandheld() {
  const touchAlone =
    matchMedia("(pointer: coarse)").matches && !matchMedia("(any-pointer: fine)").matches;
  return touchAlone || /Mobi|Android|iPad/.test(navigator.userAgent);
}

function askForFull() {
  return document.fullscreenElement ? undefined : document.documentElement.requestFullscreen?.();
}

export class Screen {
  period = 0;
  /** False until it has been granted, since some browsers never do. */
  keepsFull = false;
  /** @type {CardSize} */
  card = { dots: 0, measured: false, screen: "" };
  /** Until there is a session, too small a screen is an ending, with its way back. */
  hasSession = false;
  #sizeWaived = false;
  #sheets;

  /** @param {import("./sheets.js").Sheets} sheets */
  constructor(sheets) {
    this.#sheets = sheets;
    this.study = sheets.study;
    addEventListener("resize", () => this.#setDegree());
  }

  get #pxPerCm() {
    return this.card.dots / dotsPerPx() / CARD_CM;
  }

  get #pxPerDeg() {
    return this.#pxPerCm * this.study.distanceCm * CM_PER_DEG_AT_1_CM;
  }

  /** In the screen's own pixels. */
  get dotsPerDeg() {
    return this.#pxPerDeg * dotsPerPx();
  }

  get #isTooCoarse() {
    return !this.#sizeWaived && this.card.dots > 0 && this.dotsPerDeg < this.study.leastDegreePx;
  }

  get isTooSmall() {
    return this.#isTooCoarse || this.#lacksRoom([innerWidth, innerHeight]);
  }

  /** @param {number[]} room */
  #lacksRoom(room) {
    const { smallestWindow, extentDeg } = this.study;
    /** @param {number} px @param {number} axis */
    const short = (px, axis) =>
      px < Math.max(smallestWindow[axis], extentDeg[axis] * this.#pxPerDeg);
    return !this.#sizeWaived && room.some(short);
  }

  /** Before consent. A small window will do, if the full screen is large enough. */
  async checkSize() {
    const mayFill = () =>
      document.fullscreenEnabled && !this.#lacksRoom([screen.width, screen.height]);
    await this.#waitForRoom(() => this.isTooSmall && !mayFill());
  }

  /** @param {CardSize | null} earlier On the same screen, it is not measured again. */
  async setUp(earlier) {
    await this.#askForFull();
    const measuring = measurePeriod();
    let known = earlier?.screen === screenName() ? earlier : null;
    do {
      this.card = known ?? (await sizeByCard(this.#sheets, this.card.dots));
      known = null;
      this.#setDegree();
    } while (!(await this.#waitForRoom(() => this.isTooSmall, true)));
    this.period = await this.#sheets.patiently(measuring);
    return this.#description();
  }

  /** Before trials, since the window may have been changed on any page. */
  async makeReady() {
    if (this.keepsFull && !document.fullscreenElement) await this.#askForFull(true);
    await this.#waitForRoom(() => this.isTooSmall);
  }

  /** @param {PageContent} page @param {string} key */
  async fillOnKey(page, key) {
    /** @type {Promise<unknown> | undefined} */
    let granting;
    const atOnce = () => {
      granting = askForFull();
    };
    await this.#sheets.read(page, [key], { atOnce });
    await Promise.race([granting, sleep(3000)]).catch(() => {});
    this.keepsFull = Boolean(document.fullscreenElement);
  }

  async #askForFull(beforeTrials = false) {
    const { text, keys } = this.study;
    await this.fillOnKey({ text: text.full_screen, footer: text.proceed }, keys.proceed);
    this.#sheets.handsAway ||= beforeTrials; // That page says nothing of them.
  }

  /**
   * False if they have gone back to the card instead.
   * @param {() => boolean} isTooSmall
   */
  async #waitForRoom(isTooSmall, offersCard = false) {
    if (!isTooSmall()) return true;
    const { pilot, text, keys, endings } = this.study;
    let goesBack = false;
    const goOn = () => {
      this.#sizeWaived = pilot;
      if (this.card.dots) askForFull()?.catch(() => {});
    };
    const goBack = () => {
      goesBack = true;
    };
    /** @type {import("./sheets.js").Button[]} */
    const buttons = [];
    const mayFill = this.card.dots && document.fullscreenEnabled && !document.fullscreenElement;
    if (pilot || mayFill) buttons.push([text.next, goOn]);
    if (offersCard) buttons.push([text.back, goBack]);
    const reason = this.#isTooCoarse ? "too_coarse" : "too_small";
    const ending = this.hasSession ? undefined : endings[reason];
    const page = { text: ending?.text ?? text[reason], footer: pilot ? text.proceed : "" };
    this.#sheets.show(page, ending ? wayBack(ending, this.study) : [], buttons);
    this.#sheets.listen((key) => key === keys.proceed && goOn());
    while (isTooSmall() && !goesBack) await sleep(50);
    this.keepsFull ||= Boolean(document.fullscreenElement);
    this.#sheets.handsAway = true;
    return !goesBack;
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
      clock_ms: Math.min(Number(measureClock().toFixed(3)), 1000),
      sized_by_card: this.card.measured,
      full_screen: this.keepsFull,
    };
  }
}
