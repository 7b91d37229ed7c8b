// The samples of the window, by arithmetic intensity and floating-point rate.
import { byId, element } from "shared/dom.js";
import { counted, percent, quantity } from "shared/format.js";
import { token } from "shared/theme.js";
import { hideTooltip, showTooltip } from "shared/tooltip.js";
import { rangeOf } from "report/bins.js";
import { axisStyle, drawPlot } from "report/chart.js";
import { heading, line } from "report/readout.js";
import { choose, toggleNode } from "report/scene.js";

/** @import { Point, Scene } from "report/types.js" */
/** @import Plot from "uplot" */

const HEIGHT_PX = 380;
const NEAR_PX = 14;

/** An arrow key goes past this share of the samples, and with Shift to the next. */
const KEY_SHARE = 1 / 50;

/** @type {Plot | null} */
let plot = null;
/** @type {Point | undefined} The sample that the keyboard is on. */
let current;
const marker = element("div", { class: "point-marker" });

const intensity = (/** @type {Point} */ point) => point.gflops / point.gbs;

/** @param {Scene} scene */
function pointsOf(scene) {
  const isChosen = (/** @type {Point} */ { track }) =>
    scene.node && track >= scene.node.first && track <= scene.node.last;
  const within = (/** @type {Scene["frames"]} */ frames) =>
    frames.flatMap((frame) =>
      frame.points.filter(
        ({ time, step }) =>
          time > scene.from &&
          time <= Math.min(scene.to, frame.to) &&
          (!scene.step || step === scene.step.id),
      ),
    );
  const all = within(scene.frames);
  return { all, chosen: scene.nodeFrames.length > 0 ? within(scene.nodeFrames) : all.filter(isChosen) };
}

/**
 * 1, 2 and 5 times the powers of ten, or only the powers where there are many.
 * @param {number} low
 * @param {number} high
 */
function logTicks(low, high) {
  const decades = Math.log10(high / low);
  const values = [];
  for (let power = Math.floor(Math.log10(low)); 10 ** power <= high; power += Math.ceil(decades / 8))
    values.push(...(decades > 3 ? [1] : [1, 2, 5]).map((factor) => factor * 10 ** power));
  return values.filter((value) => value >= low && value <= high);
}

/**
 * @param {Plot} chart
 * @param {Point[]} points
 * @param {string} colour
 */
function drawPoints(chart, points, colour) {
  const { ctx } = chart;
  ctx.fillStyle = token(colour);
  ctx.globalAlpha = Math.min(0.85, Math.max(0.2, 12 / Math.sqrt(points.length)));
  for (const point of points) {
    ctx.beginPath();
    const [x, y] = [chart.valToPos(intensity(point), "x", true), chart.valToPos(point.gflops, "y", true)];
    ctx.arc(x, y, (points.length < 200 ? 4 : 2.5) * devicePixelRatio, 0, 2 * Math.PI);
    ctx.fill();
  }
  ctx.globalAlpha = 1;
}

/**
 * @param {Plot} chart
 * @param {number} gflops
 * @param {number} gbs
 */
function drawRoof(chart, gflops, gbs) {
  const { ctx, bbox } = chart;
  const { min = 1, max = 1 } = chart.scales.x;
  ctx.beginPath();
  ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
  ctx.clip();
  ctx.beginPath();
  for (const x of [min, gflops / gbs, max])
    ctx.lineTo(chart.valToPos(x, "x", true), chart.valToPos(Math.min(gflops, gbs * x), "y", true));
  ctx.strokeStyle = token("muted");
  ctx.lineWidth = 1.5 * devicePixelRatio;
  ctx.setLineDash([6, 4]);
  ctx.stroke();
}

/**
 * @param {Plot} chart
 * @param {Scene} scene
 * @param {Point | undefined} point
 */
function showPoint(chart, scene, point) {
  if (!point) {
    marker.remove();
    return hideTooltip();
  }
  const [x, y] = [chart.valToPos(intensity(point), "x"), chart.valToPos(point.gflops, "y")];
  marker.style.cssText = `left: ${x}px; top: ${y}px`;
  chart.over.append(marker);
  const box = chart.over.getBoundingClientRect();
  showTooltip(
    box.left + x,
    box.top + y,
    ...heading(scene, scene.job.track_labels[point.track], { from: point.time, to: point.time }),
    line("Floating-point rate", quantity(point.gflops, "GFLOPS")),
    line("Memory bandwidth", quantity(point.gbs, "GB/s")),
    line("Intensity", quantity(intensity(point), "FLOP/B")),
  );
}

/**
 * The sample that an arrow key leads to: sideways by intensity, up and down by rate.
 * @param {Point[]} points
 * @param {KeyboardEvent} event
 */
function pointAfter(points, { key, shiftKey }) {
  const place =
    key === "ArrowLeft" || key === "ArrowRight" ? intensity : (/** @type {Point} */ p) => p.gflops;
  const sorted = [...points].sort((a, b) => place(a) - place(b));
  const at = current ? sorted.indexOf(current) : -1;
  if (at < 0) return sorted[sorted.length >> 1];
  const distance = shiftKey ? 1 : Math.ceil(points.length * KEY_SHARE);
  const next = at + (key === "ArrowRight" || key === "ArrowUp" ? distance : -distance);
  return sorted[Math.min(Math.max(next, 0), sorted.length - 1)];
}

/**
 * @param {HTMLElement} container
 * @param {Plot} chart
 * @param {Scene} scene
 * @param {Point[]} points
 */
function listenToKeys(container, chart, scene, points) {
  container.onblur = () => showPoint(chart, scene, undefined);
  container.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "Enter" && current) toggleNode(scene, current.track);
    if (event.key === "Escape") choose({ node: null });
    if (!event.key.startsWith("Arrow")) return;
    event.preventDefault();
    container.scrollIntoView({ block: "nearest" });
    showPoint(chart, scene, (current = pointAfter(points, event)));
  };
}

/**
 * @param {Plot} chart
 * @param {Scene} scene
 * @param {Point[]} points
 */
function listenToPointer(chart, scene, points) {
  const nearest = (/** @type {MouseEvent} */ { offsetX, offsetY }) => {
    const distances = points.map((point) =>
      Math.hypot(
        chart.valToPos(intensity(point), "x") - offsetX,
        chart.valToPos(point.gflops, "y") - offsetY,
      ),
    );
    const [least] = rangeOf([distances], NEAR_PX);
    return points[distances.indexOf(least)];
  };
  chart.over.addEventListener("mouseleave", () => showPoint(chart, scene, undefined));
  chart.over.addEventListener("mousemove", (event) => showPoint(chart, scene, nearest(event)));
  chart.over.addEventListener("click", (event) => nearest(event) && toggleNode(scene, nearest(event).track));
}

/**
 * @param {Scene} scene
 * @param {Point[]} points
 * @param {number} gflops
 * @param {number} gbs
 */
function note(scene, points, gflops, gbs) {
  const thinned = scene.frames.some((frame) => frame.points_thinned);
  const { peak_gflops: peakGflops, peak_gbs: peakGbs } = scene.description;
  /** @type {(best: number, peak: number, unit: string) => string} */
  const part = (best, peak, unit) =>
    peak
      ? `${quantity(peak, unit)} (the configured peak; the samples reach ${percent(best / peak)}` +
        `${best > peak ? ", so it is not of these nodes" : ""})`
      : `${quantity(best, unit)} (the best sample)`;
  const roof =
    peakGflops || peakGbs
      ? `at ${part(gbs, peakGbs, "GB/s")} and ${part(gflops, peakGflops, "GFLOPS")}`
      : `the best of them, ${quantity(gbs, "GB/s")} and ${quantity(gflops, "GFLOPS")}, and not the hardware's peak`;
  return (
    `${counted(points.length, "sample")} of the nodes' CPUs${thinned ? ", a random choice that includes the extremes" : ""}` +
    `${scene.node ? `; those of ${scene.node.name} in orange` : ""}. The dashed roof is ${roof}.`
  );
}

/** @param {Scene} scene */
export function drawRoofline(scene) {
  const { all, chosen } = pointsOf(scene);
  const points = [...new Set([...all, ...chosen])];
  plot?.destroy();
  plot = null;
  const container = byId("roofline-plot");
  byId("roofline").hidden = scene.frames.length === 0;
  container.hidden = points.length === 0;
  if (points.length === 0) {
    byId("roofline-note").textContent =
      "There is no roofline: no sample here has both a CPU floating-point rate and a memory bandwidth above zero.";
    return;
  }
  const [xs, ys, [, gbs]] = [
    intensity,
    (/** @type {Point} */ p) => p.gflops,
    (/** @type {Point} */ p) => p.gbs,
  ].map((field) => rangeOf([points.map(field)]));
  byId("roofline-note").textContent = note(scene, points, ys[1], gbs);
  const roof = { gflops: scene.description.peak_gflops || ys[1], gbs: scene.description.peak_gbs || gbs };
  // The hardware's roof is in view with its corner, however far from it the samples are.
  if (scene.description.peak_gflops || scene.description.peak_gbs) {
    const corner = roof.gflops / roof.gbs;
    [xs[0], xs[1], ys[1]] = [Math.min(xs[0], corner), Math.max(xs[1], corner), Math.max(ys[1], roof.gflops)];
  }
  /** @type {(label: string, unit: string, size: number) => Plot.Axis} */
  const axis = (label, unit, size) => ({
    ...axisStyle(),
    label,
    size,
    splits: (_, __, low, high) => logTicks(low, high),
    filter: (_, splits) => splits,
    values: (_, splits) => splits.map((value) => quantity(value, unit, 1)),
  });
  plot = drawPlot(
    {
      width: container.clientWidth,
      height: HEIGHT_PX,
      legend: { show: false },
      cursor: { show: false },
      scales: {
        x: { time: false, distr: 3, range: () => [xs[0] / 3, xs[1] * 3] },
        y: { distr: 3, range: () => [ys[0] / 2, ys[1] * 2] },
      },
      axes: [
        axis("Arithmetic intensity, FLOP per byte", "", 28),
        axis("Floating-point rate of a node", "GFLOPS", 88),
      ],
      series: [{}, { paths: () => null, points: { show: false } }],
      hooks: {
        draw: [
          (chart) => {
            chart.ctx.save();
            drawPoints(chart, all, scene.node ? "muted" : "series-0");
            drawPoints(chart, chosen, "series-5");
            drawRoof(chart, roof.gflops, roof.gbs);
            chart.ctx.restore();
          },
        ],
      },
    },
    [[xs[0] / 3, xs[1] * 3], ys],
    container,
  );
  listenToPointer(plot, scene, points);
  listenToKeys(container, plot, scene, points);
}
