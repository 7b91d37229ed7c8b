// Light and dark. The system's choice holds until the user makes one, and paper is always light.
import { onUrlChange, readUrl, writeUrl } from "shared/url.js";

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

function isDark() {
  const chosen = readUrl().get("theme");
  return chosen === "dark" || (chosen !== "light" && systemIsDark.matches);
}

/**
 * The present value of a token of tokens.css, for drawing on a canvas.
 * @param {string} name such as "series-0"
 */
export function token(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/**
 * Applies the theme and makes a button switch it. Call it before anything is drawn.
 * @param {HTMLElement} button
 * @param {(printing: boolean) => void} [redraw] called after each later change, and around printing
 */
export function installTheme(button, redraw = () => {}) {
  let printing = false;
  const apply = () => {
    document.documentElement.dataset.theme = isDark() && !printing ? "dark" : "light";
    button.textContent = isDark() ? "Light theme" : "Dark theme";
  };
  const change = () => {
    apply();
    redraw(printing);
  };
  button.addEventListener("click", () => {
    writeUrl({ theme: isDark() ? "light" : "dark" });
    change();
  });
  for (const type of ["beforeprint", "afterprint"]) {
    addEventListener(type, () => {
      printing = type === "beforeprint";
      change();
    });
  }
  systemIsDark.addEventListener("change", change);
  onUrlChange(() => isDark() !== (document.documentElement.dataset.theme === "dark") && change());
  apply();
}
