// Chooses the light or the dark theme. The script runs before the first paint, so that a dark page does not flash.
"use strict";

const theme = (() => {
  const KEY = "pawl-theme";
  const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
  let choice = "";
  try {
    choice = localStorage.getItem(KEY) ?? "";
  } catch {
    // Storage is refused in some private windows and sandboxed frames.
  }

  function apply() {
    document.documentElement.dataset.theme = choice || (systemIsDark.matches ? "dark" : "light");
    dispatchEvent(new Event("themechange"));
  }
  systemIsDark.addEventListener("change", apply);
  apply();

  return {
    choice: () => choice,
    /** @param {string} name "light", "dark", or "" to follow the system */
    choose(name) {
      choice = name;
      apply();
      try {
        localStorage.setItem(KEY, name);
      } catch {
        // The choice then lasts until the page is closed.
      }
    },
    /** @param {string} name a property of theme.css, without its dashes */
    value: (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim(),
  };
})();
