// The range that a brush holds. It is in values, not in pixels, so it picks the jobs that its figures say.
import { significant } from "shared/format.js";

/**
 * @import { Axis } from "fleet/axes.js"
 * @typedef {{ low: number, high: number, excludes: boolean }} Range In the unit of typing. An open end is infinite.
 * @typedef {Range} Span The same as places on the axis, from 0 to 1.
 */

/** A dragged end is rounded as far as keeps it this near to its place. */
const MOST_PLACE_ERROR = 0.002;
const MOST_DIGITS = 12;

/**
 * @param {Axis} axis
 * @param {number} place
 */
function roundValueAt(axis, place) {
  const value = axis.valueAt(place) * axis.typing.factor;
  for (let digits = 2; digits < MOST_DIGITS; digits++) {
    const rounded = Number(significant(value, digits));
    if (Math.abs(axis.place(rounded / axis.typing.factor) - place) < MOST_PLACE_ERROR) return rounded;
  }
  return Number(significant(value, MOST_DIGITS));
}

/**
 * @param {Axis} axis
 * @param {Span} span
 * @returns {Range}
 */
export function rangeOfSpan(axis, { low, high, excludes }) {
  return {
    low: low < MOST_PLACE_ERROR ? -Infinity : roundValueAt(axis, low),
    high: high > 1 - MOST_PLACE_ERROR ? Infinity : roundValueAt(axis, high),
    excludes,
  };
}

/**
 * @param {Axis} axis
 * @param {Range} range
 * @returns {Span}
 */
export function spanOfRange({ place, typing }, { low, high, excludes }) {
  return {
    low: low === -Infinity ? 0 : place(low / typing.factor),
    high: high === Infinity ? 1 : place(high / typing.factor),
    excludes,
  };
}

/**
 * Whether a job passes. One without a value lies in no range.
 * @param {Axis} axis
 * @param {Range} range
 * @returns {(job: number) => boolean}
 */
export function rangeFilter({ values, typing }, range) {
  // The slack is for the last bits, which a change of unit alters.
  const [low, high] = [range.low, range.high].map(
    (end, upper) => (end / typing.factor) * (1 + Math.sign(end) * (upper ? 1e-14 : -1e-14)),
  );
  return (job) => {
    const value = values[job];
    return (value != null && value >= low && value <= high) !== range.excludes;
  };
}

/**
 * @param {Axis} axis
 * @param {Range} range
 */
export function describeRange({ label, typing }, { low, high, excludes }) {
  const ends = [Number.isFinite(low) && `from ${low}`, Number.isFinite(high) && `up to ${high}`].filter(
    Boolean,
  );
  const bounds = ends.length > 0 ? `${ends.join(" ")} ${typing.unit}`.trim() : "known";
  return `${label} ${excludes ? "not " : ""}${bounds}`;
}

/**
 * For a link: "10:50", ":50", and for one that excludes "10:50:x".
 * @param {Range} range
 */
export function rangeToText({ low, high, excludes }) {
  return [...[low, high].map((end) => (Number.isFinite(end) ? end : "")), ...(excludes ? ["x"] : [])].join(
    ":",
  );
}

/**
 * @param {string[]} parts of such a text
 * @returns {Range | undefined}
 */
export function rangeFromText([low, high, mode]) {
  const range = {
    low: low ? Number(low) : -Infinity,
    high: high ? Number(high) : Infinity,
    excludes: mode === "x",
  };
  return range.low <= range.high ? range : undefined;
}
