// The shapes, words and pictures of a block's scenes, all made before its first trial.

import { dotsPerPx } from "./card.js";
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
  if (part.key) path.setAttribute("data-key", part.key);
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

/**
 * The formula is in study/scenes/grating.py. Each of its pixels is one of the screen's.
 * @param {GratingPart} part
 * @param {number} dotsPerDeg
 */
export function grating(part, dotsPerDeg) {
  const least = Math.ceil((part.size * dotsPerDeg) / 2);
  // A browser may round its size to the page's pixels, which would double a row of the screen's.
  const sizes = Array.from({ length: 20 }, (_, more) => least + more);
  const half = sizes.find((dots) => (dots / dotsPerPx() + 0.01) % 1 < 0.02) ?? least;
  const side = 2 * half;
  const image = new ImageData(side, side);
  const mean = [1, 3, 5].map((at) => Number.parseInt(part.colour.slice(at, at + 2), 16));
  const angle = (part.angle * Math.PI) / 180;
  const [across, up] = [-part.frequency * Math.sin(angle), part.frequency * Math.cos(angle)];
  for (let pixel = 0; pixel < side * side; pixel += 1) {
    const x = ((pixel % side) + 0.5 - half) / dotsPerDeg;
    const y = (half - Math.floor(pixel / side) - 0.5) / dotsPerDeg;
    const squared = x * x + y * y;
    if (squared > part.size ** 2 / 4) continue;
    const stripe = Math.sin(2 * Math.PI * (across * x + up * y + part.phase / 360));
    const light = 1 + part.contrast * Math.exp(-part.falloff * squared) * stripe;
    const factor = light ** (1 / part.gamma);
    for (let each = 0; each < 3; each += 1) image.data[4 * pixel + each] = mean[each] * factor;
    image.data[4 * pixel + 3] = 255;
  }
  const made = Object.assign(document.createElement("canvas"), { width: side, height: side });
  made.getContext("2d")?.putImageData(image, 0, 0);
  // A margin puts it on whole pixels. Translated, it could lie between them and lose contrast.
  const [width, margin] = [side, -half].map((dots) => length(dots / dotsPerDeg, part));
  Object.assign(made.style, { width, height: width, margin, imageRendering: "pixelated" });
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

/** @param {Part} part @param {HTMLElement} scene @param {number} dotsPerDeg */
export async function madeFrom(part, scene, dotsPerDeg) {
  const made = await (part.kind === "words"
    ? words(part, scene)
    : part.kind === "shape"
      ? shape(part)
      : part.kind === "grating"
        ? grating(part, dotsPerDeg)
        : picture(part));
  made.style.left = `calc(50% + ${length(part.at[0], part)})`;
  made.style.top = `calc(50% - ${length(part.at[1], part)})`;
  return made;
}
