// From frames to what is drawn and read out: rows are chosen, then binned into pixels or read at one place.

/** @import { Channel, Frame, Metric, Row, Scene, Span } from "report/types.js" */

/** @typedef {{ rows: Row[], until: number }[]} Selection Rows, frame by frame, and where each frame ends. */

/**
 * @param {Frame[]} frames
 * @param {Metric} metric
 */
function channelsOf(frames, metric) {
  return frames.flatMap((frame) =>
    frame.channels.filter((channel) => channel.metric === metric.name).map((channel) => ({ frame, channel })),
  );
}

/**
 * The sockets or GPUs that have a metric, or -1 alone for a metric of the node. None until a frame has it.
 * @param {Scene} scene
 * @param {Metric} metric
 */
export function devicesOf(scene, metric) {
  return [...new Set(channelsOf(scene.frames, metric).map(({ channel }) => channel.device))].sort(
    (a, b) => a - b,
  );
}

/**
 * Values larger in size are rare and far beyond the others, and stay out of the colour scale.
 * @param {Scene} scene
 * @param {Metric} metric
 */
export function outlierLimit(scene, metric) {
  return Math.min(...channelsOf(scene.frames, metric).map(({ channel }) => channel.outlierLimit));
}

/**
 * The best layer for a purpose.
 * @param {Channel["layers"]} layers
 * @param {"heatmap" | "all" | "tracks" | "node"} purpose
 * @param {Scene["node"]} node
 */
function rowsFor(layers, purpose, node) {
  if (purpose === "heatmap") return layers.samples ?? layers.bands ?? layers.tracks ?? [];
  if (purpose === "all") return layers.samples ?? layers.all ?? [];
  const tracks = layers.samples ?? layers.tracks ?? [];
  if (purpose === "tracks" || !node) return tracks;
  const isOwn = (/** @type {Row} */ row) => row.first >= node.first && row.last <= node.last;
  return (layers.chosen?.some(isOwn) ? layers.chosen : tracks).filter(isOwn);
}

/**
 * @param {Scene} scene
 * @param {Metric} metric
 * @param {"heatmap" | "all" | "tracks" | "node"} purpose
 * @param {number} [device] all if left out
 * @returns {Selection}
 */
export function select(scene, metric, purpose, device) {
  const frames = purpose === "node" && scene.nodeFrames.length > 0 ? scene.nodeFrames : scene.frames;
  const inStep = (/** @type {Row} */ row) => !scene.step || row.step === null || row.step === scene.step.id;
  return channelsOf(frames, metric)
    .filter(({ channel }) => device === undefined || channel.device === device)
    .map(({ frame, channel }) => ({
      rows: rowsFor(channel.layers, purpose, scene.node).filter(inStep),
      until: frame.to,
    }));
}

/**
 * The first span of a row that ends after a time.
 * @param {Row} row
 * @param {number} time
 */
function firstAfter(row, time) {
  let low = 0;
  for (let high = row.ends.length; low < high;) {
    const middle = (low + high) >> 1;
    if (row.ends[middle] > time) high = middle;
    else low = middle + 1;
  }
  return low;
}

/**
 * How many tracks have data in a span of a row. One that has hardly any still gives its value some weight.
 * @param {Row} row
 * @param {number} span
 */
function trackCount({ first, last, counts, at }, span) {
  return counts ? Math.max(counts[at + span], 0.01) : last - first + 1;
}

/**
 * Cells with a mean weighted by time and both extremes. Where there is no data, all three are NaN. A cell's
 * weight is the mean number of tracks that have data in it.
 */
export class Bins {
  /**
   * @param {Selection} selection
   * @param {Span} span
   * @param {number} columns
   * @param {number} lines
   * @param {(row: Row) => [number, number]} linesOf the first and last line that a row goes into
   */
  constructor(selection, span, columns, lines = 1, linesOf = () => [0, 0]) {
    this.columns = columns;
    this.lines = lines;
    this.mean = new Float64Array(columns * lines);
    this.weight = new Float64Array(columns * lines);
    this.min = new Float32Array(columns * lines).fill(Infinity);
    this.max = new Float32Array(columns * lines).fill(-Infinity);
    for (const { rows, until } of selection) {
      for (const row of rows) {
        const [first, last] = linesOf(row);
        for (let line = first; line <= last; line++) this.#add(row, span, Math.min(until, span.to), line);
      }
    }
    for (let i = 0; i < this.mean.length; i++) {
      if (this.weight[i] > 0) this.mean[i] /= this.weight[i];
      else this.mean[i] = this.min[i] = this.max[i] = NaN;
    }
  }

  /**
   * @param {Row} row
   * @param {Span} span
   * @param {number} until
   * @param {number} line
   */
  #add(row, span, until, line) {
    const { begins, ends, values, at, stride } = row;
    const { columns, mean, weight, min, max } = this;
    const scale = columns / (span.to - span.from);
    for (let i = firstAfter(row, span.from); i < ends.length && begins[i] < until; i++) {
      const [value, low, high] = [values[at + i], values[at + stride + i], values[at + 2 * stride + i]];
      if (Number.isNaN(value)) continue;
      const tracks = trackCount(row, i);
      const left = Math.max(0, (begins[i] - span.from) * scale);
      const right = Math.min(columns, (Math.min(ends[i], until) - span.from) * scale);
      for (let column = Math.floor(left); column < right; column++) {
        const cell = line * columns + column;
        const share = (Math.min(right, column + 1) - Math.max(left, column)) * tracks;
        mean[cell] += value * share;
        weight[cell] += share;
        if (low < min[cell]) min[cell] = low;
        if (high > max[cell]) max[cell] = high;
      }
    }
  }
}

/**
 * The least and greatest of the values no larger in size than a limit; NaN if there are none.
 * @param {ArrayLike<number>[]} arrays
 * @param {number} [limit]
 */
export function rangeOf(arrays, limit = Infinity) {
  let [low, high] = [Infinity, -Infinity];
  for (const values of arrays) {
    for (let i = 0; i < values.length; i++) {
      if (!(Math.abs(values[i]) <= limit)) continue;
      low = Math.min(low, values[i]);
      high = Math.max(high, values[i]);
    }
  }
  return low <= high ? [low, high] : [NaN, NaN];
}

/**
 * What the stored samples or bins hold, whole and uncut.
 * @typedef {object} Reading
 * @property {number} from
 * @property {number} to
 * @property {number} mean
 * @property {number} min
 * @property {number} max
 * @property {Row} minRow
 * @property {Row} maxRow
 * @property {number} count
 * @property {boolean} exact whether they are samples
 * @property {number} digits
 */

/**
 * Reads all that reaches into a span, of some tracks or of all. Null if there is nothing.
 * @param {Selection} selection
 * @param {Span} span
 * @returns {Reading | null}
 */
export function read(selection, span, first = 0, last = Infinity) {
  /** @type {Reading | null} */
  let reading = null;
  let [area, weight] = [0, 0];
  for (const { rows, until } of selection) {
    const to = Math.min(span.to, until);
    for (const row of rows) {
      if (row.last < first || row.first > last || to <= span.from) continue;
      const { begins, ends, values, at, stride, digits } = row;
      for (let i = firstAfter(row, span.from); i < ends.length && begins[i] < to; i++) {
        const [mean, min, max] = [values[at + i], values[at + stride + i], values[at + 2 * stride + i]];
        if (Number.isNaN(mean)) continue;
        const [from, end] = [begins[i], ends[i]];
        reading ??= {
          from,
          to: end,
          mean,
          min,
          max,
          minRow: row,
          maxRow: row,
          count: 0,
          exact: true,
          digits,
        };
        if (min < reading.min) Object.assign(reading, { min, minRow: row });
        if (max > reading.max) Object.assign(reading, { max, maxRow: row });
        reading.from = Math.min(reading.from, from);
        reading.to = Math.max(reading.to, end);
        reading.digits = Math.min(reading.digits, digits);
        reading.exact &&= stride === 0;
        reading.count++;
        const share = (Math.min(end, to) - Math.max(from, span.from)) * trackCount(row, i);
        area += mean * share;
        weight += share;
      }
    }
  }
  return reading && { ...reading, mean: area / weight };
}

/**
 * The same for the time of a pixel, but the one sample at its middle if that is no shorter than the pixel.
 * @param {Selection} selection
 * @param {Span} pixel
 */
export function readPixel(selection, pixel, first = 0, last = Infinity) {
  const middle = (pixel.from + pixel.to) / 2;
  const sample = read(selection, { from: middle, to: middle + 0.01 }, first, last);
  const fills = sample?.exact && sample.count === 1 && sample.to - sample.from >= pixel.to - pixel.from;
  return fills ? { ...sample, mean: sample.min } : read(selection, pixel, first, last);
}
