// The page's one tooltip, which screen readers announce too. Scrolling and Escape dismiss it.
import { element, fill } from "shared/dom.js";

const GAP_PX = 14;
/** Firefox settles a scroll by a pixel some frames later. */
const SETTLING_PX = 2;
const box = element("div", { id: "tooltip", class: "tooltip", role: "status", hidden: true });
document.body.append(box);

/** @type {(() => void)[]} */
const dismissListeners = [];
/** A scroll is reported a frame late, so one that came before the tooltip must not dismiss it. */
let isNew = false;
let shownAt = { x: 0, y: 0 };

/**
 * Shows the tooltip beside a point of the window, on the side that has room.
 * @param {number} x
 * @param {number} y
 * @param {...import("shared/dom.js").Child} children
 */
export function showTooltip(x, y, ...children) {
  fill(box, ...children);
  box.hidden = false;
  box.style.left = "0";
  /** @type {(at: number, size: number, room: number) => string} */
  const place = (at, size, room) =>
    `${Math.max(0, at + GAP_PX + size > room ? at - GAP_PX - size : at + GAP_PX)}px`;
  const { clientWidth, clientHeight } = document.documentElement;
  box.style.top = place(y, box.offsetHeight, clientHeight);
  box.style.left = place(x, box.offsetWidth, clientWidth);
  isNew = true;
  shownAt = { x: scrollX, y: scrollY };
  requestAnimationFrame(() => (isNew = false));
}

export function hideTooltip() {
  box.hidden = true;
}

/**
 * For code that shows the tooltip again at each drawing, and must stop doing so.
 * @param {() => void} listener
 */
export function onTooltipDismissed(listener) {
  dismissListeners.push(listener);
}

function dismiss() {
  if (box.hidden) return;
  hideTooltip();
  for (const listener of dismissListeners) listener();
}

/** @param {Event} event */
function onScroll({ target }) {
  const hasMoved = Math.hypot(scrollX - shownAt.x, scrollY - shownAt.y) > SETTLING_PX;
  if (target === document ? hasMoved : !isNew) dismiss();
}

addEventListener("scroll", onScroll, { capture: true, passive: true });
addEventListener("keydown", ({ key }) => key === "Escape" && dismiss());
addEventListener("hashchange", dismiss);
