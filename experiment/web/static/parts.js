// The shapes, words and pictures of a block's scenes, all made before its first trial.

import { element, loadedImage } from "./sheets.js";

const SVG = "http://www.w3.org/2000/svg";
const SHRINKING = 0.92;

/** @param {number} size @param {Part} part */
const length = (size, { unit }) => `calc(${size} * var(--${unit}))`;

/** @param {ShapePart} part */
function shape(part) {
  const made = document.createElementNS(SVG, "svg");
  const path = document.createElementNS(SVG, part.closed ? "polygon" : "polyline");
  made.setAttribute("viewBox", "0 0 1 1");
  path.setAttribute("points", part.points);
  Object.assign(made.style, { width: length(1, part), height: length(1, part) });
  Object.assign(path.style, {
    fill: part.fill ?? "none",
    stroke: part.line ?? "none",
    strokeWidth: `${part.line_px}px`,
    strokeLinejoin: "round",
    vectorEffect: "non-scaling-stroke",
  });
  made.append(path);
  return made;
}

/** @param {PicturePart} part */
async function picture(part) {
  const made = await loadedImage(part.file);
  const side = length(part.size, part);
  const style = { width: side, height: side, objectFit: "contain", translate: "-50% -50%" };
  Object.assign(made.style, style);
  return made;
}

/** In ems. @param {string[]} texts */
function widest(texts) {
  const pen = /** @type {CanvasRenderingContext2D} */ (element("canvas", "").getContext("2d"));
  pen.font = `100px ${getComputedStyle(document.body).fontFamily}`;
  return Math.max(...texts.map((text) => pen.measureText(text).width / 100));
}

/** @param {WordsPart} part @param {HTMLElement} scene It is measured there, unseen. */
function words(part, scene) {
  const [width, height, usual] = part.room;
  const made = element("div", "words", part.text);
  let letters = part.fitting.length ? Math.min(usual, width / widest(part.fitting)) : usual;
  Object.assign(made.style, {
    width: part.fitting.length ? "max-content" : `min(95vw, ${length(width, part)})`,
    maxHeight: length(height, part),
    translate: `-50% ${-50 - 50 * part.side}%`,
  });
  scene.append(made);
  do {
    made.style.fontSize = length(letters, part);
    letters *= SHRINKING;
  } while (made.scrollHeight > made.clientHeight + 1 && letters > usual / 10);
  made.remove();
  return made;
}

/** @param {Part} part @param {HTMLElement} scene */
export async function madeFrom(part, scene) {
  const made = await (part.kind === "words"
    ? words(part, scene)
    : part.kind === "shape"
      ? shape(part)
      : picture(part));
  made.style.left = `calc(50% + ${length(part.at[0], part)})`;
  made.style.top = `calc(50% - ${length(part.at[1], part)})`;
  return made;
}
