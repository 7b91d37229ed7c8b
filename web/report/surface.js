// The part of a chart that takes the pointer and the keyboard. All surfaces share one cursor and one zoom.
import { element } from "shared/dom.js";
import { hideTooltip, onTooltipDismissed, showTooltip } from "shared/tooltip.js";
import { choose, fitted, zoomBy } from "report/scene.js";
import { across } from "report/time.js";

/** @import { Choice, Scene, Span } from "report/types.js" */
/** @import { Child } from "shared/dom.js" */

/**
 * What lies under a surface. `span` is the time of one pixel, and `y` runs from 0 at the top to 1.
 * @typedef {object} Subject
 * @property {Scene} scene
 * @property {(span: Span, y: number) => Child[]} describe
 * @property {(span: Span, y: number) => void} [activate]
 * @property {number[]} [stops] the values of `y` that the arrow keys visit
 */

const DRAG_PX = 5;
const KEY_STEP = 1 / 50;

/** @type {{ surface: Surface, x: number, y: number } | null} Where the cursor is, in shares of the surface. */
let cursor = null;

/** @type {{ choice: Choice, url: string } | null} What held before a click, which may begin a double-click. */
let beforeClick = null;

const clamp = (/** @type {number} */ share) => Math.min(Math.max(share, 0), 0.9999);

/**
 * @param {string} selector
 * @param {string} style "" hides them
 */
function styleAll(selector, style) {
  for (const mark of document.querySelectorAll(selector))
    mark.setAttribute("style", style || "display: none");
}

/** Shows the cursor and its tooltip anew, as after new data. */
export function refreshCursor() {
  if (!cursor?.surface.element.isConnected) cursor = null;
  styleAll(".cursor", cursor ? `left: ${100 * cursor.x}%` : "");
  const children = cursor?.surface.subject?.describe(cursor.surface.spanAt(cursor.x), cursor.y) ?? [];
  if (!cursor || children.length === 0) return hideTooltip();
  const box = cursor.surface.element.getBoundingClientRect();
  showTooltip(box.left + cursor.x * box.width, box.top + cursor.y * box.height, ...children);
}

onTooltipDismissed(() => {
  cursor = null;
  refreshCursor();
});

/** Undoes the zoom, and whatever the first of the two clicks has chosen. */
function doubleClick() {
  if (!beforeClick) return;
  const { choice, url } = beforeClick;
  const hasChosen = url !== location.href;
  if (hasChosen && !choice.zoom) history.back();
  else choose({ ...choice, zoom: null }, { replace: hasChosen });
}

// The first click may move the page, so that the second is no longer on a surface.
addEventListener("mousedown", (event) => event.detail === 1 && (beforeClick = null), { capture: true });
addEventListener("dblclick", doubleClick);

export class Surface {
  /** @type {Subject | null} */
  subject = null;
  /** @type {number | null} The time at which the pointer went down. */
  #anchor = null;
  #hasSwept = false;

  /** @param {string} label */
  constructor(label) {
    /** @type {HTMLElement} */
    this.element = element(
      "div",
      {
        class: "surface",
        tabindex: 0,
        role: "application",
        "aria-label": label,
        "aria-describedby": "help",
        pointerdown: (event) => this.#press(event),
        pointermove: (event) => this.#move(event),
        pointerup: (event) => this.#release(event),
        pointercancel: () => this.#leave(),
        pointerleave: (event) => event.pointerType !== "touch" && this.#leave(),
        blur: () => this.#leave(),
        click: (event) => this.#click(event),
        keydown: (event) => this.#key(event),
      },
      element("div", { class: "sweep", style: "display: none" }),
      element("div", { class: "cursor", style: "display: none" }),
    );
  }

  /**
   * The time of the pixel at a share of the width.
   * @param {number} x
   */
  spanAt(x) {
    const { from, to } = /** @type {Subject} */ (this.subject).scene;
    const pixels = Math.max(1, this.element.clientWidth);
    const pixel = Math.floor(x * pixels);
    return { from: from + ((to - from) * pixel) / pixels, to: from + ((to - from) * (pixel + 1)) / pixels };
  }

  /** @param {MouseEvent} event */
  #point(event) {
    const box = this.element.getBoundingClientRect();
    // A heatmap's lines may be one pixel high, and are painted from a whole pixel wherever their box begins.
    const row = Math.round(event.clientY) - Math.round(box.top);
    const [x, y] = [(event.clientX - box.left) / box.width, (row + 0.5) / box.height];
    return (cursor = { surface: this, x: clamp(x), y: clamp(y) });
  }

  /** @param {PointerEvent} event */
  #press(event) {
    if (event.button !== 0 || !this.subject) return;
    this.#anchor = this.spanAt(this.#point(event).x).from;
    this.element.setPointerCapture(event.pointerId);
    refreshCursor();
  }

  /** @param {PointerEvent} event */
  #move(event) {
    if (!this.subject) return;
    const { x } = this.#point(event);
    if (this.#anchor !== null) {
      const start = across(this.subject.scene, this.#anchor);
      styleAll(".sweep", `left: ${100 * Math.min(start, x)}%; width: ${100 * Math.abs(x - start)}%`);
    }
    refreshCursor();
  }

  /** @param {PointerEvent} event */
  #release(event) {
    const anchor = this.#anchor;
    if (anchor === null || !this.subject) return;
    const span = this.spanAt(this.#point(event).x);
    this.#anchor = null;
    styleAll(".sweep", "");
    this.#hasSwept = Math.abs(span.from - anchor) >= DRAG_PX * (span.to - span.from);
    if (!this.#hasSwept) return;
    const swept = { from: Math.min(anchor, span.from), to: Math.max(anchor, span.to) };
    choose({ zoom: fitted(swept, this.subject.scene.whole) });
  }

  /** @param {MouseEvent} event */
  #click(event) {
    if (this.#hasSwept || event.detail > 1 || !this.subject) return;
    const { x, y } = this.#point(event);
    beforeClick = { choice: this.subject.scene.choice, url: location.href };
    this.subject.activate?.(this.spanAt(x), y);
  }

  #leave() {
    this.#anchor = null;
    styleAll(".sweep", "");
    if (cursor?.surface === this) cursor = null;
    refreshCursor();
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    if (!this.subject || event.ctrlKey || event.metaKey || event.altKey) return;
    const { scene, stops = [0.5], activate } = this.subject;
    const at = cursor?.surface === this ? cursor : { surface: this, x: 0.5, y: stops[0] };
    const sideways = (/** @type {number} */ direction) => {
      const shift = (direction * (scene.to - scene.from)) / 4;
      if (event.shiftKey)
        choose(
          { zoom: fitted({ from: scene.from + shift, to: scene.to + shift }, scene.whole) },
          { gesture: "pan" },
        );
      else at.x = clamp(at.x + direction * KEY_STEP);
    };
    /** @type {Record<string, () => unknown>} */
    const actions = {
      ArrowLeft: () => sideways(-1),
      ArrowRight: () => sideways(1),
      ArrowUp: () => (at.y = stops.filter((y) => y < at.y).pop() ?? at.y),
      ArrowDown: () => (at.y = stops.find((y) => y > at.y) ?? at.y),
      Enter: () => activate?.(this.spanAt(at.x), at.y),
      Escape: () => choose({ node: null }),
      "+": () => zoomBy(scene, 1 / 2, this.spanAt(at.x).from),
      "=": () => actions["+"](),
      "-": () => zoomBy(scene, 2, this.spanAt(at.x).from),
      0: () => choose({ zoom: null }),
    };
    if (!Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    this.element.scrollIntoView({ block: "nearest" });
    cursor = event.key === "Escape" ? null : at;
    actions[event.key]();
    refreshCursor();
  }
}
