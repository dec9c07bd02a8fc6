// The light or dark theme. It follows the system setting, and the button toggles it.

import { getElement } from "./dom.js";
import { state, updateState } from "./store.js";

/** @param {boolean} isDark */
function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  updateState({ isDark });
}

export function initTheme() {
  const darkQuery = matchMedia("(prefers-color-scheme: dark)");
  setTheme(darkQuery.matches);
  darkQuery.addEventListener("change", () => setTheme(darkQuery.matches));
  getElement("theme").addEventListener("click", () => setTheme(!state.isDark));
}
