// One axis of the parallel coordinates, with a brush for the pointer and the keyboard.
import { terse } from "shared/format.js";
import { describeRange, rangeOfSpan, spanOfRange } from "fleet/ranges.js";

/** @import { Range, Span } from "fleet/ranges.js" */

const HALF_WIDTH = 14;
/** So that a range of one value still shows. */
const LEAST_HALF_PX = 0.5;
const KEY_STEP = 0.05;
const LEAST_TICK_GAP_PX = 16;
const KEY_HELP =
  "Enter sets a brush; up and down move it, with Shift they resize it; X turns it between keep and exclude; Delete clears it.";

/**
 * @param {Span | undefined} span
 * @param {KeyboardEvent} event
 * @param {boolean} excludes what a new span does
 * @returns {Span | undefined | null} null for a key that means nothing here
 */
function afterKey(span, event, excludes) {
  const step = { ArrowUp: KEY_STEP, ArrowDown: -KEY_STEP }[event.key];
  if (event.key === "Delete" || event.key === "Backspace") return undefined;
  if (!span) return step || event.key === "Enter" ? { low: 0.5, high: 1, excludes } : null;
  if (event.key.toLowerCase() === "x") return { ...span, excludes: !span.excludes };
  if (!step) return null;
  if (event.shiftKey) return { ...span, high: Math.min(1, Math.max(span.low + KEY_STEP, span.high + step)) };
  const shift = Math.min(1 - span.high, Math.max(-span.low, step));
  return { ...span, low: span.low + shift, high: span.high + shift };
}

/**
 * @param {d3.Selection<SVGGElement, undefined, null, undefined>} group
 * @param {import("fleet/axes.js").Axis} axis
 * @param {d3.ScaleLinear<number, number>} y from places to pixels
 */
function drawScale(group, axis, y) {
  let last = Infinity;
  const ticks = axis.ticks.filter((tick) => {
    const fits = last - y(axis.place(tick)) >= LEAST_TICK_GAP_PX;
    if (fits) last = y(axis.place(tick));
    return fits;
  });
  const marks = d3.axisLeft(y).tickValues(ticks.map(axis.place)).tickSizeOuter(0);
  group.append("g").call(marks.tickFormat((_, index) => terse(axis.format(ticks[index]))));
}

/**
 * @param {d3.Selection<SVGGElement, undefined, null, undefined>} group
 * @param {import("fleet/axes.js").Axis} axis
 * @param {d3.ScaleLinear<number, number>} y from places to pixels
 * @param {object} state
 * @param {() => boolean} state.excludes what a new range does
 * @param {(range: Range | undefined, how: "drag" | "drop" | "key" | "held key") => void} state.change
 * @returns {(range: Range | undefined) => void} shows a range
 */
export function drawAxis(group, axis, y, state) {
  /** @type {Span | undefined} */
  let span;
  drawScale(group, axis, y);
  const handle = group.append("g").attr("class", "brush").attr("tabindex", 0).attr("role", "application");
  handle.attr("data-focus", `brush ${axis.name}`);
  const brush = d3.brushY();
  brush
    .extent([
      [-HALF_WIDTH, y(1)],
      [HALF_WIDTH, y(0)],
    ])
    .on("start brush end", ({ selection, sourceEvent, type }) => {
      if (!sourceEvent) return;
      const isNew = !span || (type === "start" && selection?.[0] === selection?.[1]);
      const excludes = isNew ? state.excludes() : Boolean(span?.excludes);
      span = selection ? { low: y.invert(selection[1]), high: y.invert(selection[0]), excludes } : undefined;
      handle.classed("excludes", excludes);
      if (type !== "start") state.change(span && rangeOfSpan(axis, span), type === "end" ? "drop" : "drag");
    });
  handle.call(brush).on("keydown", (event) => {
    const next = afterKey(span, event, state.excludes());
    if (next === null) return;
    event.preventDefault();
    state.change(next && rangeOfSpan(axis, next), event.repeat ? "held key" : "key");
  });
  return (range) => {
    span = range && spanOfRange(axis, range);
    handle
      .classed("excludes", range?.excludes ?? false)
      .attr("aria-label", `${range ? describeRange(axis, range) : `${axis.label}: no brush`}. ${KEY_HELP}`)
      .call(brush.move, span ? [y(span.high) - LEAST_HALF_PX, y(span.low) + LEAST_HALF_PX] : null);
  };
}
