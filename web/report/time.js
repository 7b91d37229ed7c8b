// The time axis that all charts share.
import { element } from "shared/dom.js";

/** @import { Scene, Span } from "report/types.js" */

const TICK_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200];
const DAY_SECONDS = 86400;
/** A label so near the end of the axis is moved inwards. */
const EDGE_PX = 8;
const TICK_ROOM_PX = 76;

/**
 * The time since the job's start: "1:05:30".
 * @param {Scene} scene
 * @param {number} time
 */
export function elapsed(scene, time) {
  const seconds = Math.max(0, Math.round((time - scene.job.zero) / 1000));
  const twoDigits = (/** @type {number} */ part) => String(Math.floor(part) % 60).padStart(2, "0");
  return `${Math.floor(seconds / 3600)}:${twoDigits(seconds / 60)}:${twoDigits(seconds)}`;
}

/**
 * @param {Scene} scene
 * @param {Span} span
 */
export function elapsedSpan(scene, span) {
  const [from, to] = [elapsed(scene, span.from), elapsed(scene, span.to)];
  return from === to ? from : `${from} – ${to}`;
}

/**
 * How far across the window a time lies, from 0 to 1 if within.
 * @param {Span} window
 * @param {number} time
 */
export function across(window, time) {
  return (time - window.from) / (window.to - window.from);
}

/**
 * The CSS that lays an element over a span, or null if that is outside the window.
 * @param {Span} window
 * @param {Span} span
 */
export function placeSpan(window, span) {
  if (span.to < window.from || span.from > window.to) return null;
  const [left, right] = [Math.max(0, across(window, span.from)), Math.min(1, across(window, span.to))];
  return `left: ${100 * left}%; width: ${100 * (right - left)}%;`;
}

/**
 * Round times since the job's start.
 * @param {Scene} scene
 * @param {number} widthPx
 */
export function ticks(scene, widthPx) {
  const least = ((scene.to - scene.from) / 1000 / Math.max(widthPx, TICK_ROOM_PX)) * TICK_ROOM_PX;
  const step =
    1000 * (TICK_SECONDS.find((seconds) => seconds >= least) ?? Math.ceil(least / DAY_SECONDS) * DAY_SECONDS);
  const times = [];
  for (
    let time = scene.job.zero + Math.ceil((scene.from - scene.job.zero) / step) * step;
    time <= scene.to;
    time += step
  )
    times.push(time);
  return times;
}

/**
 * @param {Scene} scene
 * @param {number} widthPx
 */
export function timeAxis(scene, widthPx) {
  const label = (/** @type {number} */ time) =>
    element(
      "span",
      {
        class: (1 - across(scene, time)) * widthPx < EDGE_PX ? "last" : "",
        style: `left: ${100 * across(scene, time)}%`,
      },
      elapsed(scene, time),
    );
  return element(
    "div",
    { class: "time-axis plot", "aria-hidden": "true" },
    ...ticks(scene, widthPx).map(label),
  );
}
