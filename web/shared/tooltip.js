// The page's one tooltip, which screen readers announce too.
import { element, fill } from "shared/dom.js";

const GAP_PX = 14;
const box = element("div", { id: "tooltip", class: "tooltip", role: "status", hidden: true });
document.body.append(box);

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
}

export function hideTooltip() {
  box.hidden = true;
}
