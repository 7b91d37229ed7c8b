// Reads the frames of replay/output/report/report_frame.c.
//
// A pack is a list of integers. It holds each layer in turn, and then the roofline's points.
// - Samples: for each lane its track and step; each sample's length and the gap before it, up to a length of
//   0; then for each channel a code for each sample. A track of -1 ends the layer.
// - Bins: for each channel the number of bands and the tracks of each; then the means of all their cells; then
//   each cell's minimum and maximum as distances from its mean. Bands end with, for each channel and cell, the
//   number of rows that have data.
// Total power has a pack of its own, with the cells of each curve in turn.
// Codes in a row are differences from the one before.

/** @import { Frame, PackedFrame, PackedPower, Row } from "report/types.js" */

const LEAST_EXPONENT = -37;
const POWERS_OF_TEN = Array.from({ length: 96 }, (_, i) => Number(`1e${i - 48}`));

/**
 * The reverse of pack_code.
 * @param {number} code
 * @param {number} digits
 */
function valueOf(code, digits) {
  if (code === 0) return NaN;
  if (code === 1) return 0;
  const least = POWERS_OF_TEN[48 + digits - 1];
  const rank = Math.abs(code) - 2;
  const decade = Math.floor(rank / (9 * least));
  const mantissa = least + rank - decade * 9 * least;
  return Math.sign(code) * mantissa * POWERS_OF_TEN[48 + LEAST_EXPONENT + decade - digits + 1];
}

/**
 * Gives a function that returns the pack's next integer.
 * @param {string} base64
 */
async function openPack(base64) {
  const text = atob(base64);
  const deflated = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) deflated[i] = text.charCodeAt(i);
  const stream = new Blob([deflated]).stream().pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  let at = 0;
  return () => {
    // Times need more than the 32 bits of JavaScript's shifts.
    let byte = bytes[at++];
    const negative = byte & 1;
    let half = (byte & 0x7f) >> 1;
    for (let scale = 64; byte >= 0x80; scale *= 128) {
      byte = bytes[at++];
      half += (byte & 0x7f) * scale;
    }
    return negative ? -half - 1 : half;
  };
}

/**
 * @param {() => number} next
 * @param {Frame} frame
 * @param {number} digits
 */
function readSamples(next, frame, digits) {
  for (const channel of frame.channels) channel.layers.samples = [];
  for (let track = next(); track >= 0; track = next()) {
    const step = next();
    const times = { begins: /** @type {number[]} */ ([]), ends: /** @type {number[]} */ ([]) };
    for (let time = frame.from, length = next(); length > 0; length = next()) {
      times.begins.push((time += next()));
      times.ends.push((time += length));
    }
    const [begins, ends] = [Float64Array.from(times.begins), Float64Array.from(times.ends)];
    const values = new Float32Array(ends.length * frame.channels.length);
    frame.channels.forEach((channel, index) => {
      const at = index * ends.length;
      for (let i = 0, code = 0; i < ends.length; i++) values[at + i] = valueOf((code += next()), digits);
      channel.layers.samples?.push({
        first: track,
        last: track,
        step,
        begins,
        ends,
        values,
        at,
        stride: 0,
        digits,
      });
    });
  }
}

/**
 * The means of so many cells, then their minima, then their maxima.
 * @param {() => number} next
 * @param {number} count
 * @param {number} digits
 */
function readCells(next, count, digits) {
  const values = new Float32Array(3 * count);
  const means = new Int32Array(count);
  for (let i = 0, code = 0; i < count; i++) means[i] = code += next();
  for (let i = 0; i < count; i++) {
    values[i] = valueOf(means[i], digits);
    values[count + i] = valueOf(means[i] - next(), digits);
    values[2 * count + i] = valueOf(means[i] + next(), digits);
  }
  return values;
}

/**
 * Bins of one length, of which the last may be cut short.
 * @param {{ from: number, to: number }} span
 * @param {number} count
 * @param {number} binMs
 */
function binTimes({ from, to }, count, binMs) {
  const edges = Float64Array.from({ length: count + 1 }, (_, i) => Math.min(to, from + binMs * i));
  return { begins: edges.subarray(0, count), ends: edges.subarray(1) };
}

/**
 * @param {() => number} next
 * @param {Frame} frame
 * @param {Frame["layers"][number]} layer
 */
function readBins(next, frame, { use, columns, digits, widths = columns }) {
  const times = binTimes(frame, columns, (frame.to - frame.from) / widths);
  for (const channel of frame.channels) {
    let last = 0;
    const bands = Array.from({ length: next() }, () => {
      const first = last + next();
      return { first, last: (last = first + next()) };
    });
    const stride = bands.length * columns;
    const cells = { ...times, step: frame.step, values: readCells(next, stride, digits), stride, digits };
    const rows = (channel.layers[use] ??= []);
    bands.forEach((band, i) => rows.push({ ...band, ...cells, at: i * columns }));
  }
  if (use !== "bands") return;
  for (const {
    layers: { bands = [] },
  } of frame.channels) {
    let count = 0;
    const counts = Uint32Array.from({ length: bands.length * columns }, () => (count += next()));
    for (const band of bands) band.counts = counts;
  }
}

/**
 * @param {PackedPower} packed
 * @returns {Promise<Row[]>} a row for each curve
 */
export async function unpackPower({ pack, curves, digits }) {
  const next = await openPack(pack);
  return curves.map(({ step = null, bin, ...span }) => {
    const stride = Math.ceil((span.to - span.from) / bin);
    const values = readCells(next, stride, digits);
    return { first: 0, last: 0, step, ...binTimes(span, stride, bin), values, at: 0, stride, digits };
  });
}

/**
 * @param {PackedFrame} packed
 * @returns {Promise<Frame>}
 */
export async function unpackFrame({ pack, channels, power, ...head }) {
  const next = await openPack(pack);
  /** @type {Frame} */
  const frame = {
    ...head,
    channels: channels.map(({ metric, device, outlier_limit }) => ({
      metric,
      device,
      outlierLimit: outlier_limit,
      layers: {},
    })),
    points: [],
    power: power ? await unpackPower(power) : [],
  };
  for (const layer of frame.layers) {
    if (layer.use === "samples") readSamples(next, frame, layer.digits);
    else readBins(next, frame, layer);
  }
  frame.points = Array.from({ length: next() }, () => ({
    track: next(),
    step: next(),
    time: frame.from + next(),
    gflops: valueOf(next(), frame.point_digits),
    gbs: valueOf(next(), frame.point_digits),
  }));
  return frame;
}
