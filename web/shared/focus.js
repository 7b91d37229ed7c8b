// Keeps the keyboard's focus where the user is: across a redraw, after a jump, and when a menu closes.

const TAB_STOPS = "a[href], button, input, select, textarea, summary, [tabindex]:not([tabindex='-1'])";

/** @param {Element} target */
const isUsable = (target) => target.getClientRects().length > 0 && !target.matches(":disabled");

/** @param {Element} parent */
const tabStops = (parent) => [...parent.querySelectorAll(TAB_STOPS)].filter(isUsable);

/**
 * Gives any element the focus without scrolling. It does not become a tab stop.
 * @param {Element} target
 */
function focusOn(target) {
  if (!target.matches(`${TAB_STOPS}, [tabindex]`)) target.setAttribute("tabindex", "-1");
  /** @type {HTMLElement} */ (target).focus({ preventScroll: true });
}

/**
 * Runs something that may rebuild, hide or disable the focused element. If the focus is lost by that, it goes
 * to the element with the same id or data-focus, or else to the tab stop that is now in the same place.
 * @param {() => unknown} change
 */
export function keepFocus(change) {
  const focused = document.activeElement;
  if (!focused || focused === document.body) return void change();
  const places = [];
  for (let parent = focused.parentElement; parent; parent = parent.parentElement) {
    const before = [...parent.querySelectorAll(TAB_STOPS)].filter(
      (stop) => stop.compareDocumentPosition(focused) & Node.DOCUMENT_POSITION_FOLLOWING && isUsable(stop),
    );
    places.push({ parent, index: before.length });
  }
  change();
  const now = document.activeElement;
  if (now && now !== document.body && isUsable(now)) return;
  const twins = ["id", "data-focus"].map((name) => {
    const value = focused.getAttribute(name);
    return value ? document.querySelector(`[${name}="${CSS.escape(value)}"]`) : null;
  });
  const twin = [focused, ...twins].find((other) => other && isUsable(other));
  if (twin) return focusOn(twin);
  for (const { parent, index } of places) {
    const stops = tabStops(parent);
    if (stops.length > 0) return focusOn(stops[Math.min(index, stops.length - 1)]);
  }
}

/**
 * Scrolls to an element and moves the focus there, so that Tab goes on from it.
 * @param {Element} target
 * @param {ScrollIntoViewOptions} [options]
 */
export function jumpTo(target, options = { block: "start", inline: "nearest" }) {
  focusOn(target);
  target.scrollIntoView(options);
}

/**
 * Makes a <details> close as a menu does: by Escape, by a click elsewhere, and when Tab leaves it.
 * @param {HTMLDetailsElement} menu
 */
export function installMenu(menu) {
  menu.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || !menu.open) return;
    event.stopPropagation();
    menu.open = false;
    menu.querySelector("summary")?.focus();
  });
  for (const type of ["pointerdown", "focusin"])
    addEventListener(type, (event) => event.composedPath().includes(menu) || (menu.open = false));
}
