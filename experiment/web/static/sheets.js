// Untimed screens: their layout, and the reading of a page.

import { sleep } from "./frames.js";
import { onKeys } from "./keys.js";

/**
 * Text is only ever added as text, so nothing that a study or a person wrote can become markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/**
 * Resolves once it can be drawn at once, however long the connection is down.
 * @param {string} address
 */
export async function loadedImage(address) {
  for (;;) {
    const image = Object.assign(new Image(), { src: address, alt: "", decoding: "sync" });
    try {
      await image.decode();
      return image;
    } catch {
      await sleep(1000);
    }
  }
}

export class Sheets {
  /** The share of the study that is done, once it has begun. @type {number | undefined} */
  progress;

  /** @param {HTMLElement} display @param {Welcome} study */
  constructor(display, study) {
    this.display = display;
    this.study = study;
  }

  /** @param {PageContent} page @param {Node[]} extras They go under the text. */
  show(page, ...extras) {
    const body = element("div", "body", element("p", "", page.text), ...extras);
    const footer = element("p", "footer", page.footer ?? "");
    const sheet = element("div", "sheet", body, footer, element("p", "place", page.place ?? ""));
    if (this.progress !== undefined) {
      const bar = Object.assign(element("progress", ""), { value: this.progress });
      bar.ariaLabel = this.study.text.progress;
      sheet.append(bar);
    }
    this.display.replaceChildren(sheet);
    body.classList.toggle("long", body.scrollHeight > body.clientHeight + 2 && !extras.length);
    return { body, footer };
  }

  /**
   * The key that ends the reading. On a long page, it counts only once the end has been seen.
   * @param {PageContent} page
   * @param {string[]} keys
   * @param {() => void} [atOnce] Browsers grant full screen only in answer to a key.
   * @returns {Promise<string>}
   */
  async read(page, keys, atOnce) {
    const pictures = page.picture ? [await this.patiently(loadedImage(page.picture))] : [];
    const { body, footer } = this.show(page, ...pictures);
    const { proceed, back } = this.study.keys;
    const unread = () => body.scrollTop + body.clientHeight < body.scrollHeight - 2;
    const advise = () => {
      footer.textContent = unread() ? this.study.text.more : (page.footer ?? "");
    };
    advise();
    body.addEventListener("scroll", advise);
    return new Promise((resolve) => {
      const stop = onKeys((key, event) => {
        if (key === proceed || keys.includes(key)) event.preventDefault();
        if (keys.includes(key) && (key === back || !unread())) {
          stop();
          atOnce?.();
          resolve(key);
        } else if (key === proceed || key === "down") body.scrollBy(0, 0.85 * body.clientHeight);
        else if (key === "up") body.scrollBy(0, -0.85 * body.clientHeight);
      });
    });
  }

  /**
   * Says what is going on, if the wait is long enough to notice.
   * @template Result
   * @param {Promise<Result>} coming
   */
  async patiently(coming) {
    this.display.replaceChildren();
    const timer = setTimeout(() => this.show({ text: this.study.text.waiting }), 1500);
    return coming.finally(() => clearTimeout(timer));
  }

  /** @param {Ending} ending */
  end({ text, code, address }) {
    const wording = this.study.text;
    const extras = [];
    if (code) extras.push(element("p", "code", wording.code.split("{code}").join(code)));
    if (address) extras.push(Object.assign(element("a", "", wording.leave), { href: address }));
    this.progress = undefined;
    this.show({ text }, ...extras);
    if (document.fullscreenElement) document.exitFullscreen();
    if (address) setTimeout(() => location.assign(address), 3000);
  }
}
