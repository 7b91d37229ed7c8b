// Notices that stay in view, at the foot of the window, however far the page is scrolled.
import { element, fill } from "shared/dom.js";
import { keepFocus } from "shared/focus.js";

/** @import { Child } from "shared/dom.js" */

const bar = element("div", { id: "notice-bar", class: "notice-bar", role: "status" });
document.body.append(bar);

/** @type {Map<string, HTMLElement>} */
const notices = new Map();

/** @param {HTMLElement} notice */
function closeButton(notice) {
  const click = () => keepFocus(() => (notice.hidden = true));
  return element("button", { type: "button", class: "screen-only", "aria-label": "Close", click }, "×");
}

/**
 * Shows, changes or removes a notice. While its text stays the same it is left alone, and if closed stays so.
 * @param {string} name its element has it as data-notice
 * @param {Child} content null, undefined and false remove it
 * @param {{ closable?: boolean }} [options]
 */
export function setNotice(name, content, { closable = false } = {}) {
  const shown = notices.get(name);
  const text = content ? element("span", {}, content) : null;
  if (shown?.firstChild?.textContent === text?.textContent) return;
  keepFocus(() => {
    if (!text) {
      notices.delete(name);
      return shown?.remove();
    }
    const notice = shown ?? bar.appendChild(element("p", { class: "notice", "data-notice": name }));
    notices.set(name, notice);
    notice.hidden = false;
    fill(notice, text, closable && closeButton(notice));
  });
}
