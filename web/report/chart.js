// A metric over time: the range and mean of all nodes, each GPU's mean, and the chosen node's own curves.
import { element, fill, swatch } from "shared/dom.js";
import { counted, terseQuantity } from "shared/format.js";
import { token } from "shared/theme.js";
import { Bins, readPixel, rangeOf, select } from "report/bins.js";
import { chartMarks } from "report/course.js";
import { briefLine, fullLines, heading } from "report/readout.js";
import { Surface } from "report/surface.js";
import { elapsedSpan, ticks } from "report/time.js";

/** @import { Metric, Scene, Span } from "report/types.js" */
/** @import { Selection } from "report/bins.js" */
/** @typedef {{ label: string, colour: string, selection: Selection, ranged?: boolean, dash?: number[] }} Curve */

const HEIGHT_PX = 120;
const MOST_TICK_LETTERS = 10;

/**
 * The token of a socket's or GPU's colour.
 * @param {number} device
 */
export function deviceColour(device) {
  return `series-${device % 8}`;
}

/**
 * The first curve is that of all nodes.
 * @param {Scene} scene
 * @param {Metric} metric
 * @param {number[]} devices
 * @returns {Curve[]}
 */
function curvesOf(scene, metric, devices) {
  const { node } = scene;
  const apart = devices.length > 1;
  const all = {
    label: "mean",
    colour: node || apart ? "muted" : "series-0",
    selection: select(scene, metric, "all"),
    ranged: true,
  };
  if (!apart && !node) return [all];
  if (!apart && node)
    return [
      all,
      { label: node.name, colour: "series-5", selection: select(scene, metric, "node"), ranged: true },
    ];
  const own = devices.map((device) => ({
    label: `${node ? `${node.name} ` : ""}${metric.device} ${device}`,
    colour: deviceColour(device),
    selection: select(scene, metric, node ? "node" : "all", device),
  }));
  return [{ ...all, dash: [3, 3] }, ...own];
}

/** @returns {import("uplot").Axis} */
export function axisStyle() {
  return {
    stroke: token("muted"),
    font: `11px ${token("font")}`,
    labelFont: `12px ${token("font")}`,
    grid: { stroke: token("grid"), width: 1 },
    ticks: { show: false },
  };
}

/**
 * A plot that is drawn on return. uPlot would wait for a microtask, and Firefox prints before that.
 * @param {import("uplot").Options} options
 * @param {import("uplot").AlignedData} data
 * @param {HTMLElement} parent
 */
export function drawPlot(options, data, parent) {
  const plot = new uPlot(options, data, parent);
  plot.batch(() => {});
  return plot;
}

/**
 * From zero if the values come anywhere near it, and never so narrow that noise looks like an event.
 * @param {number[]} range
 * @returns {[number, number]}
 */
function valueScale([low, high]) {
  if (Number.isNaN(low) || (low === 0 && high === 0)) return [0, 1];
  const margin = Math.max(0.1 * (high - low), 0.02 * Math.abs(high));
  return [low >= 0 && low < 0.4 * high ? 0 : low - margin, high + margin];
}

export class Chart {
  /** @type {import("uplot") | null} */
  #plot = null;
  #axisUnit = "";

  /** @param {Metric} metric */
  constructor(metric) {
    this.metric = metric;
    this.surface = new Surface(`${metric.label} over time: minimum, mean and maximum`);
    this.marks = element("div", { class: "picture" });
    this.area = element("div", { class: "plot" }, this.marks, this.surface.element);
    this.element = element("div", { class: "chart", style: `height: ${HEIGHT_PX}px` }, this.area);
    this.legend = element("div", { class: "legend muted" });
  }

  /**
   * @param {Scene} scene
   * @param {number[]} devices
   * @param {number} columns
   */
  draw(scene, devices, columns) {
    const curves = curvesOf(scene, this.metric, devices);
    this.drawCurves(scene, curves, columns, (span) => this.#describe(scene, curves, span));
    const alone =
      scene.tracks.length === 1 &&
      devices.length === 1 &&
      scene.frames.every(({ layers, samples }) => layers[0].use === "samples" && samples < columns);
    const range = `color-mix(in srgb, var(--${curves[0].colour}) 25%, transparent)`;
    fill(
      this.legend,
      this.#axisUnit && element("span", {}, `in ${this.#axisUnit}:`),
      !alone && element("span", {}, swatch(range), "min to max"),
      ...curves.map(({ label, colour }) =>
        element("span", { class: "curve" }, swatch(`var(--${colour})`), label),
      ),
    );
  }

  /**
   * Draws any curves, without a legend.
   * @param {Scene} scene
   * @param {Curve[]} curves
   * @param {number} columns
   * @param {import("report/surface.js").Subject["describe"]} describe
   */
  drawCurves(scene, curves, columns, describe) {
    this.#plotCurves(scene, curves, columns);
    fill(this.marks, ...chartMarks(scene));
    this.surface.subject = { scene, describe };
  }

  destroy() {
    this.#plot?.destroy();
  }

  /**
   * @param {Scene} scene
   * @param {Curve[]} curves
   * @param {number} columns
   */
  #plotCurves(scene, curves, columns) {
    const times = Array.from(
      { length: columns },
      (_, i) => scene.from + ((scene.to - scene.from) * (i + 0.5)) / columns,
    );
    /** @type {import("uplot").Series[]} */
    const series = [{}];
    /** @type {import("uplot").Band[]} */
    const bands = [];
    /** @type {ArrayLike<number>[]} */
    const values = [];
    for (const { selection, colour, ranged, dash } of curves) {
      const { mean, min, max } = new Bins(selection, scene, columns);
      if (ranged) {
        bands.push({ series: [series.length, series.length + 1], fill: `${token(colour)}38` });
        const edge = { stroke: `${token(colour)}38`, width: 0.5, points: { show: false } };
        series.push({ ...edge }, { ...edge });
        values.push(max, min);
      }
      series.push({ stroke: token(colour), width: dash ? 1 : 1.5, dash, points: { show: false } });
      values.push(mean);
    }
    const [low, high] = valueScale(rangeOf(values));
    const drawable = (/** @type {number} */ value) => (Number.isNaN(value) ? null : value);
    const gutterPx = this.area.offsetLeft;
    this.destroy();
    this.#plot = drawPlot(
      {
        width: gutterPx + columns,
        height: HEIGHT_PX + 12,
        padding: [6, 0, 6, 0],
        legend: { show: false },
        cursor: { show: false },
        scales: { x: { time: false, range: [scene.from, scene.to] }, y: { range: [low, high] } },
        axes: [
          { ...axisStyle(), size: 0, splits: () => ticks(scene, columns), values: () => [] },
          {
            ...axisStyle(),
            size: gutterPx,
            space: 26,
            values: (_, splits) => this.#tickLabels(splits),
          },
        ],
        series,
        bands,
      },
      [times, ...values.map((column) => Array.from(column, drawable))],
      this.element,
    );
  }

  /**
   * A label that is too long would lose its first digit, so then the unit goes into the legend.
   * @param {number[]} values
   */
  #tickLabels(values) {
    const labels = (/** @type {string} */ unit) =>
      values.map((value) => (value === 0 ? "0" : terseQuantity(value, unit, 5)));
    const fit = labels(this.metric.unit).every(({ length }) => length <= MOST_TICK_LETTERS);
    this.#axisUnit = fit ? "" : this.metric.unit;
    return labels(fit ? this.metric.unit : " ");
  }

  /**
   * @param {Scene} scene
   * @param {Curve[]} curves
   * @param {Span} span
   */
  #describe(scene, [all, ...others], span) {
    const reading = readPixel(all.selection, span);
    const nodes = new Set(scene.tracks.map((track) => scene.job.track_nodes[track])).size;
    const title = nodes === 1 ? scene.job.track_labels[scene.tracks[0]] : `All ${counted(nodes, "node")}`;
    const headed = reading ?? span;
    return [
      ...heading(scene, title, headed),
      ...fullLines(scene, this.metric, reading),
      ...others.flatMap(({ label, colour, selection }) => {
        const own = readPixel(selection, span);
        const name = element("span", {}, swatch(`var(--${colour})`), label);
        const line = briefLine(name, this.metric, own);
        // In reduced data a node's own bins are not those of all nodes.
        if (!own || own.exact || elapsedSpan(scene, own) === elapsedSpan(scene, headed)) return [line];
        const isFirst = label === others[0].label;
        return [
          isFirst && element("div", { class: "muted when own" }, `Over ${elapsedSpan(scene, own)}`),
          line,
        ];
      }),
    ];
  }
}
