// Keys by the names that a study file gives them, timed by each event's own stamp.

/** @type {Record<string, string>} */
const NAMED = {
  " ": "space",
  Enter: "return",
  ArrowLeft: "left",
  ArrowRight: "right",
  ArrowUp: "up",
  ArrowDown: "down",
  Home: "home",
  End: "end",
};

/** @type {Record<string, string>} */
const MARKS = {
  Backquote: "`",
  Minus: "-",
  Equal: "=",
  BracketLeft: "[",
  BracketRight: "]",
  Backslash: "\\",
  Semicolon: ";",
  Quote: "'",
  Comma: ",",
  Period: ".",
  Slash: "/",
  NumpadAdd: "+",
  NumpadMultiply: "*",
  NumpadDecimal: ".",
};

/**
 * Where a key types no Latin letter or punctuation, as in Russian, its place on the keyboard names
 * it. A digit's key is that digit, even on the French top row or with Num Lock off.
 * @param {KeyboardEvent} event
 */
function keyName(event) {
  if (/^[a-z0-9]$/i.test(event.key)) return event.key.toLowerCase();
  const place = /^(?:Key|Digit|Numpad)(.)$/.exec(event.code)?.[1].toLowerCase() ?? "";
  if (/^[%=*/^]$/.test(event.key)) return event.key;
  if (/\d/.test(place)) return place;
  if (Object.values(MARKS).includes(event.key)) return event.key;
  return NAMED[event.key] ?? MARKS[event.code] ?? place;
}

/** @param {KeyListener} listener @param {AbortSignal} [signal] It stops the listening. */
export function onKeys(listener, signal) {
  /** @param {KeyboardEvent} event */
  const heard = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    // In Safari, the code alone shows that an Enter confirms a word of Japanese or Chinese.
    if (event.isComposing || event.keyCode === 229) return;
    listener(keyName(event), event);
  };
  addEventListener("keydown", heard, { signal });
}
