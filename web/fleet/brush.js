// One axis of the parallel coordinates, with a brush for the pointer and the keyboard.

/**
 * Places on an axis, from 0 to 1, and whether the jobs between them are kept or excluded.
 * @typedef {{ low: number, high: number, excludes: boolean }} Range
 */

const HALF_WIDTH = 14;
const KEY_STEP = 0.05;
const LEAST_TICK_GAP_PX = 16;
const KEY_HELP =
  "Enter sets a brush; up and down move it, with Shift they resize it; X turns it between keep and exclude; Delete clears it.";

/**
 * @param {Range | undefined} range
 * @param {KeyboardEvent} event
 * @param {boolean} excludes what a new range does
 * @returns {Range | undefined | null} null for a key that means nothing here
 */
function afterKey(range, event, excludes) {
  const step = { ArrowUp: KEY_STEP, ArrowDown: -KEY_STEP }[event.key];
  if (event.key === "Delete" || event.key === "Backspace") return undefined;
  if (!range) return step || event.key === "Enter" ? { low: 0.5, high: 1, excludes } : null;
  if (event.key.toLowerCase() === "x") return { ...range, excludes: !range.excludes };
  if (!step) return null;
  if (event.shiftKey)
    return { ...range, high: Math.min(1, Math.max(range.low + KEY_STEP, range.high + step)) };
  const shift = Math.min(1 - range.high, Math.max(-range.low, step));
  return { ...range, low: range.low + shift, high: range.high + shift };
}

/**
 * @param {import("fleet/model.js").Axis} axis
 * @param {Range | undefined} range
 */
export function describeRange(axis, range) {
  if (!range) return `${axis.label}: no brush`;
  const [low, high] = [range.low, range.high].map((place) => axis.format(axis.valueAt(place)));
  return `${axis.label} ${range.excludes ? "outside" : "from"} ${low} to ${high}`;
}

/**
 * @param {d3.Selection<SVGGElement, undefined, null, undefined>} group
 * @param {import("fleet/model.js").Axis} axis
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
  group
    .append("g")
    .call(marks.tickFormat((_, index) => axis.format(ticks[index]).replace(/\.0+(?= |$)/, "")));
}

/**
 * @param {d3.Selection<SVGGElement, undefined, null, undefined>} group
 * @param {import("fleet/model.js").Axis} axis
 * @param {d3.ScaleLinear<number, number>} y from places to pixels
 * @param {{ range: Range | undefined, excludes: () => boolean, change: (range: Range | undefined) => void }} state
 */
export function drawAxis(group, axis, y, state) {
  let { range } = state;
  drawScale(group, axis, y);
  const handle = group.append("g").attr("class", "brush").attr("tabindex", 0).attr("role", "application");
  const label = () =>
    handle
      .classed("excludes", range?.excludes ?? false)
      .attr("aria-label", `${describeRange(axis, range)}. ${KEY_HELP}`);
  const brush = d3.brushY();
  brush
    .extent([
      [-HALF_WIDTH, y(1)],
      [HALF_WIDTH, y(0)],
    ])
    .on("start brush end", ({ selection, sourceEvent, type }) => {
      if (!sourceEvent) return;
      const isNew = !range || (type === "start" && selection?.[0] === selection?.[1]);
      const excludes = isNew ? state.excludes() : Boolean(range?.excludes);
      range = selection ? { low: y.invert(selection[1]), high: y.invert(selection[0]), excludes } : undefined;
      label();
      if (type !== "start") state.change(range);
    });
  const show = () => label().call(brush.move, range ? [y(range.high), y(range.low)] : null);
  handle.call(brush).on("keydown", (event) => {
    const next = afterKey(range, event, state.excludes());
    if (next === null) return;
    event.preventDefault();
    range = next;
    show();
    state.change(range);
  });
  show();
}
