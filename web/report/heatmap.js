// A metric by node and time: a block of lines for the node, or for each socket or GPU.
import { element, fill } from "shared/dom.js";
import { quantity } from "shared/format.js";
import { Bins, read, readPixel, select, outlierLimit, rangeOf } from "report/bins.js";
import { fullLines, heading, tracksName } from "report/readout.js";
import { toggleNode, tracksOfNodes } from "report/scene.js";
import { Surface } from "report/surface.js";
import { across, placeSpan } from "report/time.js";

/** @import { Metric, Scene, Span } from "report/types.js" */

// As many lines as frame/bins.c makes bands.
const NODE_LINES = 128;
const DEVICE_LINES = 32;
const ROOM_PX = 176;
const MOST_LINE_PX = 18;
const LABEL_PX = 13;
const LEAST_FRAMED_PX = 5;
const BLOCK_GAP_PX = 3;
const MOST_OUTLINES = 60;
/** A label has room for the end of a name only, and all nodes have the same domain. */
const DOMAIN = /\.[a-z]\S*/i;

/** An extreme takes a shared pixel from the mean if it is this share of the scale beyond its peers'. */
const OUTLIER_SHARE = 0.15;
/** A shared pixel lacks a node if so much of one has no data in it. */
const LEAST_ABSENT = 0.9;
const LEAST_RANGE_SHARE = 0.05;

/** @param {number} colour */
const cssColour = (colour) => `#${colour.toString(16).padStart(6, "0")}`;

/**
 * Not so narrow that noise takes all the colours.
 * @param {number[]} range
 */
function colourRange([low, high]) {
  return [high > low ? Math.min(low, high - LEAST_RANGE_SHARE * Math.abs(high)) : low, high];
}

/** Where tracks stand in the picture. */
class Layout {
  /**
   * @param {Scene} scene
   * @param {number[]} devices
   */
  constructor(scene, devices) {
    this.scene = scene;
    this.devices = devices;
    this.lines = Math.min(scene.tracks.length, devices[0] < 0 ? NODE_LINES : DEVICE_LINES);
    this.linePx = Math.min(Math.max(Math.floor(ROOM_PX / this.lines / devices.length), 1), MOST_LINE_PX);
    this.blockPx = this.lines * this.linePx;
    this.heightPx = devices.length * (this.blockPx + BLOCK_GAP_PX) - BLOCK_GAP_PX;
  }

  /**
   * The first and last line of some tracks. The last is before the first if none of them is shown.
   * @param {{ first: number, last: number }} tracks
   * @returns {[number, number]}
   */
  linesOf({ first, last }) {
    const { positions, tracks } = this.scene;
    while (first <= last && positions[first] < 0) first++;
    while (first <= last && positions[last] < 0) last--;
    const lineOf = (/** @type {number} */ track) =>
      Math.floor((positions[track] * this.lines) / tracks.length);
    return first <= last ? [lineOf(first), lineOf(last)] : [0, -1];
  }

  /** @param {number} line */
  tracksOf(line) {
    const { tracks } = this.scene;
    const start = (/** @type {number} */ at) => Math.ceil((at * tracks.length) / this.lines);
    return { first: tracks[start(line)], last: tracks[start(line + 1) - 1] };
  }

  /** @param {number} line */
  trackCount(line) {
    const { first, last } = this.tracksOf(line);
    return this.scene.positions[last] - this.scene.positions[first] + 1;
  }

  /**
   * @param {number} block
   * @param {number} line
   */
  topPx(block, line = 0) {
    return block * (this.blockPx + BLOCK_GAP_PX) + line * this.linePx;
  }

  /**
   * The CSS that lays an element over some tracks of a block, or null.
   * @param {number} block
   * @param {{ first: number, last: number }} tracks
   */
  place(block, tracks) {
    const [first, last] = this.linesOf(tracks);
    return first > last
      ? null
      : `top: ${this.topPx(block, first)}px; height: ${(last - first + 1) * this.linePx}px;`;
  }

  /** @param {number} y from 0 to 1 */
  at(y) {
    const block = Math.floor((y * this.heightPx) / (this.blockPx + BLOCK_GAP_PX));
    const line = Math.min(Math.floor((y * this.heightPx - this.topPx(block)) / this.linePx), this.lines - 1);
    return { device: this.devices[block], block, line, ...this.tracksOf(line) };
  }

  /** The middle of every line, from 0 to 1. */
  stops() {
    return this.devices.flatMap((_, block) =>
      Array.from({ length: this.lines }, (_, line) => this.topPx(block, line + 0.5) / this.heightPx),
    );
  }
}

/**
 * For each cell, how many of its tracks have no data, at times when most lines that have any are complete.
 * @param {Layout} layout
 * @param {Bins} bins
 */
function absentTracks(layout, { weight, columns, lines }) {
  const absent = new Float32Array(weight.length);
  if (layout.scene.tracks.length === lines) return absent;
  const completeLead = new Int32Array(columns);
  for (let line = 0; line < lines; line++) {
    const own = weight.subarray(line * columns, (line + 1) * columns);
    // Not every node need have the device.
    const expected = Math.max(layout.devices[0] < 0 ? layout.trackCount(line) : 0, rangeOf([own])[1]);
    own.forEach((present, column) => {
      const lacks = expected - present >= LEAST_ABSENT;
      if (lacks) absent[line * columns + column] = expected - present;
      if (present > 0) completeLead[column] += lacks ? -1 : 1;
    });
  }
  return absent.map((count, i) => (completeLead[i % columns] > 0 ? count : 0));
}

/**
 * The value that colours each cell. A node without data stands out as an outlier does.
 * @param {Bins} bins
 * @param {Float32Array} absent
 * @param {string} aggregate
 * @param {number} outlierDistance
 */
function shownValues({ mean, min, max, columns, lines }, absent, aggregate, outlierDistance) {
  if (aggregate !== "outliers") return aggregate === "min" ? min : aggregate === "max" ? max : mean;
  // Where a phase ends, every line has both extremes, and neither is an outlier.
  const [usualMin, usualMax] = [min, max].map((values) => columnMeans(lines > 2 ? values : mean, columns));
  return mean.map((value, i) => {
    const below = Math.min(value, usualMin[i % columns]) - min[i];
    const above = max[i] - Math.max(value, usualMax[i % columns]);
    if (!(Math.max(below, above) > outlierDistance)) return absent[i] > 0 ? NaN : value;
    return above > below ? max[i] : min[i];
  });
}

/**
 * @param {ArrayLike<number>} values line after line
 * @param {number} columns
 */
function columnMeans(values, columns) {
  const [sums, counts] = [new Float64Array(columns), new Float64Array(columns)];
  for (let i = 0; i < values.length; i++) {
    if (!Number.isFinite(values[i])) continue;
    sums[i % columns] += values[i];
    counts[i % columns]++;
  }
  return sums.map((sum, column) => sum / counts[column]);
}

/**
 * @param {Scene} scene
 * @param {Bins} bins
 * @param {Float32Array} absent
 * @param {number[]} range
 * @param {number} limit
 */
function paint(scene, bins, absent, [low, high], limit) {
  const { palette, outlier_colour } = scene.description;
  const values = shownValues(bins, absent, scene.choice.aggregate, OUTLIER_SHARE * (high - low));
  const image = new ImageData(bins.columns, bins.lines);
  const pixels = new DataView(image.data.buffer);
  for (let i = 0; i < values.length; i++) {
    if (Number.isNaN(values[i])) continue;
    const share = high > low ? Math.min(Math.max((values[i] - low) / (high - low), 0), 1) : 0.5;
    const isOutlier = bins.max[i] > limit || bins.min[i] < -limit;
    pixels.setUint32(
      4 * i,
      ((isOutlier ? outlier_colour : palette[Math.round(share * (palette.length - 1))]) << 8) | 0xff,
    );
  }
  const canvas = element("canvas", { width: bins.columns, height: bins.lines });
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  return canvas;
}

/**
 * @param {Layout} layout
 * @param {Metric} metric
 */
function labels(layout, metric) {
  const { scene, devices, lines, linePx } = layout;
  /** @type {(text: string, middlePx: number) => HTMLElement} */
  const label = (text, middlePx) =>
    element(
      "span",
      { class: "row-label", style: `top: ${middlePx}px`, title: text },
      element("bdi", {}, text.replace(DOMAIN, "")),
    );
  if (metric.device)
    return devices.map((device, block) =>
      label(`${metric.device} ${device}`, layout.topPx(block, lines / 2)),
    );
  const every = 2 ** Math.max(0, Math.ceil(Math.log2((linePx < LABEL_PX ? 1.4 * LABEL_PX : 1) / linePx)));
  return Array.from({ length: Math.ceil(lines / every) }, (_, i) =>
    label(scene.job.track_labels[layout.tracksOf(i * every).first], layout.topPx(0, i * every + 0.5)),
  );
}

/**
 * Outlines the findings that concern some nodes or devices, and marks the chosen node.
 * @param {Layout} layout
 * @param {Metric} metric
 */
function marks(layout, metric) {
  const { scene, devices } = layout;
  const places = scene.findings.flatMap((finding) => finding.places);
  return devices.flatMap((device, block) => {
    const outlines = places.flatMap(([firstNode, lastNode, gpu, from, to]) => {
      const applies =
        gpu < 0
          ? lastNode - firstNode + 1 < scene.job.nodes.length
          : metric.device === "GPU" && gpu === device;
      const sideways = applies && placeSpan(scene, { from, to });
      const down = sideways && layout.place(block, tracksOfNodes(scene.job, firstNode, lastNode));
      return down ? [`${sideways} ${down}`] : [];
    });
    const chosen = scene.node && layout.place(block, scene.node);
    return [
      ...outlines
        .slice(0, MOST_OUTLINES)
        .map((style) =>
          element("div", { class: layout.linePx < LEAST_FRAMED_PX ? "outline thin" : "outline", style }),
        ),
      chosen
        ? element("div", {
            class: `chosen-node ${layout.linePx >= LEAST_FRAMED_PX ? "framed" : ""}`,
            style: chosen,
          })
        : null,
    ];
  });
}

/**
 * Of several tracks that share a line, the one that is furthest from their mean.
 * @param {Scene} scene
 * @param {Metric} metric
 * @param {Span} span
 * @param {{ device: number, first: number, last: number }} line
 */
function outstandingTrack(scene, metric, span, { device, first, last }) {
  const selection = select(scene, metric, "tracks", device);
  const all = read(selection, span, first, last);
  if (!all) return first;
  const rows = selection.map(({ rows, until }) => ({
    rows: rows.filter((row) => row.first >= first && row.last <= last),
    until,
  }));
  let best = { track: first, distance: -1 };
  for (const track of scene.tracks.filter((track) => track >= first && track <= last)) {
    const own = read(rows, span, track, track);
    // A silent node stands out the most. A coarse bin's extremes are much alike, unless one is far out.
    const distance = own
      ? Math.abs(own.mean - all.mean) + Math.max(own.max - all.mean, all.mean - own.min)
      : Infinity;
    if (distance > best.distance) best = { track, distance };
  }
  return best.track;
}

export class Heatmap {
  /** @param {Metric} metric */
  constructor(metric) {
    this.metric = metric;
    this.surface = new Surface(`${metric.label} by node and time`);
    this.picture = element("div", { class: "picture" });
    this.element = element("div", { class: "heatmap plot" }, this.picture, this.surface.element);
    this.scale = element("div", { class: "controls colour-scale muted" });
  }

  /**
   * @param {Scene} scene
   * @param {number[]} devices
   * @param {number} columns
   */
  draw(scene, devices, columns) {
    const { metric } = this;
    const layout = new Layout(scene, devices);
    const limit = outlierLimit(scene, metric);
    const blocks = devices.map(
      (device) =>
        new Bins(select(scene, metric, "heatmap", device), scene, columns, layout.lines, (row) =>
          layout.linesOf(row),
        ),
    );
    const range = colourRange(
      rangeOf(
        blocks.flatMap(({ min, max }) => [min, max]),
        limit,
      ),
    );
    const absent = blocks.map((bins) => absentTracks(layout, bins));
    const canvases = blocks.map((bins, block) => paint(scene, bins, absent[block], range, limit));
    canvases.forEach(
      (canvas, block) =>
        (canvas.style.cssText = `top: ${layout.topPx(block)}px; height: ${layout.blockPx}px`),
    );
    this.element.style.height = `${layout.heightPx}px`;
    fill(this.picture, ...canvases, ...labels(layout, metric), ...marks(layout, metric));
    this.#drawScale(
      scene,
      range,
      blocks.some(({ min, max }) => max.some((value, i) => Math.max(value, -min[i]) > limit)),
    );
    this.surface.subject = {
      scene,
      stops: layout.stops(),
      describe: (span, y) => {
        const at = layout.at(y);
        const column = Math.floor(columns * across(scene, (span.from + span.to) / 2));
        return this.#describe(scene, span, at, Math.round(absent[at.block][at.line * columns + column]));
      },
      activate: (span, y) => toggleNode(scene, outstandingTrack(scene, metric, span, layout.at(y))),
    };
  }

  /**
   * @param {Scene} scene
   * @param {number[]} range
   * @param {boolean} hasOutlier
   */
  #drawScale({ description }, [low, high], hasOutlier) {
    const bar = (/** @type {string} */ background, kind = "") =>
      element("i", { class: kind, style: `background: ${background}` });
    const [lowText, highText] = [low, high].map((value) =>
      element("span", {}, quantity(value, this.metric.unit)),
    );
    if (high > low)
      fill(
        this.scale,
        lowText,
        bar(`linear-gradient(90deg, ${description.palette.map(cssColour)})`),
        highText,
      );
    else fill(this.scale, high === low ? "always " : "no data", high === low && lowText);
    if (hasOutlier) this.scale.append(bar(cssColour(description.outlier_colour), "outlier"), "off the scale");
  }

  /**
   * @param {Scene} scene
   * @param {Span} span
   * @param {{ device: number, first: number, last: number }} line
   * @param {number} absent how many of its tracks have no data
   */
  #describe(scene, span, line, absent) {
    const { metric } = this;
    const reading = readPixel(select(scene, metric, "heatmap", line.device), span, line.first, line.last);
    // A stored band may be wider than the line, when a step has only some of the nodes.
    const rows = reading ? [line, reading.minRow, reading.maxRow] : [line];
    const tracks = {
      first: Math.min(...rows.map((row) => row.first)),
      last: Math.max(...rows.map((row) => row.last)),
    };
    const title = tracksName(scene, tracks) + (metric.device ? ` ${metric.device} ${line.device}` : "");
    const hint = () =>
      `Click for ${scene.job.track_labels[outstandingTrack(scene, metric, span, line)]}, which stands out most`;
    return [
      ...heading(scene, title, reading ?? span),
      ...fullLines(scene, metric, reading),
      absent > 0 && element("div", {}, `No data from ${absent} of them`),
      line.first < line.last && element("div", { class: "muted" }, hint()),
    ];
  }
}
