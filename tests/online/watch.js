// Added to the page by a test. It says what a participant would see, each time that changes.

(() => {
  let wake = () => {};
  let count = 0;
  const numbers = new WeakMap();
  window.seen = []; // each screen of each trial

  function now() {
    const scene = document.querySelector("#stage .scene[data-trial]");
    if (scene) {
      const { trial, screen, keys } = scene.dataset;
      const listed = keys.match(/[^,]+|(?<=^|,),(?=,|$)/g) ?? []; // A comma may be a key too.
      return { count, trial: +trial, screen: +screen, keys: listed };
    }
    const sheet = document.querySelector(".sheet");
    if (!sheet) return { count };
    if (!numbers.has(sheet)) numbers.set(sheet, `${performance.timeOrigin} ${count}`);
    const field = sheet.querySelector("textarea, input");
    return {
      count,
      sheet: numbers.get(sheet),
      text: sheet.querySelector("p").textContent,
      footer: sheet.querySelector(".footer").textContent,
      field: field?.className === "card-size" ? "card" : field?.type,
      buttons: [...sheet.querySelectorAll(".column button")].map((button) => button.textContent),
    };
  }

  new MutationObserver(() => {
    count += 1;
    wake();
  }).observe(document, { childList: true, subtree: true });

  window.screenAfter = async (earlier, patience) => {
    if (count === earlier) {
      await new Promise((resolve) => {
        wake = resolve;
        setTimeout(resolve, patience);
      });
    }
    return now();
  };
})();
