// Reads the frames of replay/output/report/report_frame.c.
//
// A pack is a list of integers. It holds each layer in turn, and then the roofline's points.
// - Samples: for each lane its track and step; each sample's length and the gap before it, up to a length of
//   0; then for each channel a code for each sample. A track of -1 ends the layer.
// - Bins: for each channel the number of bands and the tracks of each; then the means of all their cells; then
//   each cell's minimum and maximum as distances from its mean.
// Codes in a row are differences from the one before.

/** @import { Frame, PackedFrame } from "report/types.js" */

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
 * @param {() => number} next
 * @param {Frame} frame
 * @param {Frame["layers"][number]} layer
 */
function readBins(next, frame, { use, columns, digits, widths = columns }) {
  const edges = Float64Array.from({ length: columns + 1 }, (_, i) =>
    Math.min(frame.to, frame.from + ((frame.to - frame.from) * i) / widths),
  );
  const [begins, ends] = [edges.subarray(0, columns), edges.subarray(1)];
  for (const channel of frame.channels) {
    const stride = next() * columns;
    const values = new Float32Array(3 * stride);
    const rows = (channel.layers[use] ??= []);
    for (let at = 0, last = 0; at < stride; at += columns) {
      const first = last + next();
      last = first + next();
      rows.push({ first, last, step: frame.step, begins, ends, values, at, stride, digits });
    }
    const means = new Int32Array(stride);
    for (let i = 0, code = 0; i < stride; i++) means[i] = code += next();
    for (let i = 0; i < stride; i++) {
      values[i] = valueOf(means[i], digits);
      values[stride + i] = valueOf(means[i] - next(), digits);
      values[2 * stride + i] = valueOf(means[i] + next(), digits);
    }
  }
}

/**
 * @param {PackedFrame} packed
 * @returns {Promise<Frame>}
 */
export async function unpackFrame({ pack, channels, ...head }) {
  const next = await openPack(pack);
  /** @type {Frame} */
  const frame = {
    ...head,
    channels: channels.map(({ metric, device, tame_limit }) => ({
      metric,
      device,
      tameLimit: tame_limit,
      layers: {},
    })),
    points: [],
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
