// An onlooker, added to both pages. It notes the frame in which each screen is first drawn.

(() => {
  window.drawn = [];
  window.due = () => {};
  let frame = 0;
  let waiting;
  // An observer of size is called after a frame's animation callbacks, just before it is painted.
  const beforePaint = new ResizeObserver(() => {
    if (waiting) {
      window.drawn.push({ name: waiting, time: frame });
      if (waiting === "1") window.due();
    }
    waiting = undefined;
  });
  new MutationObserver(() => {
    waiting = document.querySelector("[data-screen]")?.dataset.screen;
  }).observe(document, { childList: true, subtree: true });
  addEventListener("DOMContentLoaded", () => {
    const probe = document.documentElement.appendChild(document.createElement("div"));
    Object.assign(probe.style, { position: "fixed", height: "1px", width: "1px" });
    beforePaint.observe(probe);
    const tick = (time) => {
      frame = time;
      probe.style.width = probe.style.width === "1px" ? "2px" : "1px";
      requestAnimationFrame(tick);
    };
    requestAnimationFrame(tick);
  });
  window.keepBusy = () => {
    for (const end = performance.now() + 12; performance.now() < end; );
    setTimeout(window.keepBusy, 10 + 20 * Math.random());
  };
})();
