// The frames that a served page holds of one view. A large job's are slices of its time, which are fetched
// from the latest back, and only where they are missing or stale.
import { ask } from "shared/connection.js";
import { unpackFrame } from "report/unpack.js";

/** @import { Frame, Job, Scene, Span } from "report/types.js" */
/** @typedef {{ frame: Frame, metrics: Set<string>, freshTo: number }} Slice */

/** A slice with more samples is worth keeping: only what comes after it is fetched again. */
export const KEEP_SAMPLES = 50000;
/** Nor is one kept that is shorter than this share of the window, so that they stay few. */
const KEEP_SHARE = 1 / 200;

/** The first slice is small, so that something is drawn soon. Each further one is twice as large. */
const FIRST_SLICE_SAMPLES = 250000;
const MOST_SLICE_SAMPLES = 4000000;

/** A view of several slices gets this many times the usual bins, from which a zoom is drawn at once. */
const FINENESS = 3;

/**
 * The exact power after a node's last sample, or before its first, takes all its samples to work out. In a
 * view of several slices, up to this share of the time gets that sample's power instead.
 */
const HELD_SHARE = 0.001;

/**
 * @param {Frame} frame
 * @param {number[]} numbers the new number of each track
 * @param {number} count of the tracks now
 */
function renumberTracks(frame, numbers, count) {
  for (const { layers } of frame.channels) {
    for (const [use, rows] of Object.entries(layers)) {
      for (const row of rows)
        [row.first, row.last] = use === "all" ? [0, count - 1] : [numbers[row.first], numbers[row.last]];
    }
  }
  for (const point of frame.points) point.track = numbers[point.track];
  for (const change of frame.changes) change[5] = numbers[change[5]];
  frame.tracks = count;
}

/**
 * @param {Slice} slice
 * @param {Scene} scene
 */
const lackingMetrics = (slice, scene) =>
  scene.metrics.map(({ name }) => name).filter((name) => !slice.metrics.has(name));

export class Holding {
  /** @type {Slice[]} in the order of time */
  #slices = [];
  /** The view that they are of. */
  #key = "";
  /** From when the answer that is on its way may lack records. */
  #staleSinceAsked = Infinity;
  #sliceSamples = FIRST_SLICE_SAMPLES;
  #fetchedLatest = false;

  /** @param {string} key names a view; the frames of another are dropped */
  setView(key) {
    if (key === this.#key) return;
    [this.#key, this.#slices, this.#sliceSamples] = [key, [], FIRST_SLICE_SAMPLES];
  }

  /** @param {number} from */
  expire(from) {
    for (const slice of this.#slices) slice.freshTo = Math.min(slice.freshTo, from);
    this.#staleSinceAsked = Math.min(this.#staleSinceAsked, from);
  }

  /**
   * Follows a change of the job's tracks.
   * @param {number[]} numbers
   * @param {number} count
   */
  renumber(numbers, count) {
    for (const { frame } of this.#slices) renumberTracks(frame, numbers, count);
  }

  /**
   * The frames that follow each other without a break up to the last in the scene, fresh or not. They have
   * all its metrics, unless the last does not.
   * @param {string} key
   * @param {Scene} scene
   */
  framesFor(key, scene) {
    const slices = this.#slices.filter(
      ({ frame }) => key === this.#key && frame.from < scene.to && frame.to > scene.from,
    );
    const hasMetrics = (/** @type {number} */ at) => lackingMetrics(slices[at], scene).length === 0;
    const last = slices.length - 1;
    let first = Math.max(last, 0);
    while (
      first > 0 &&
      slices[first - 1].frame.to === slices[first].frame.from &&
      (hasMetrics(first - 1) || !hasMetrics(last))
    )
      first--;
    return slices.slice(first).map(({ frame }) => frame);
  }

  /**
   * The times without fresh frames, the latest first. A small slice is fetched again for a further metric.
   * @param {Scene} scene
   */
  #gaps(scene) {
    /** @type {Span[]} */
    const gaps = [];
    let from = scene.from;
    for (const slice of this.#slices) {
      const { frame, freshTo } = slice;
      if (freshTo <= frame.from || (frame.samples < KEEP_SAMPLES && lackingMetrics(slice, scene).length > 0))
        continue;
      if (frame.from > from) gaps.unshift({ from, to: frame.from });
      from = Math.max(from, freshTo);
    }
    if (from < scene.to) gaps.unshift({ from, to: scene.to });
    return gaps;
  }

  /**
   * The part of a gap that is fetched next.
   * @param {Scene} scene
   * @param {Span} gap
   * @param {number} samplesPerMs
   */
  #nextSlice(scene, { from, to }, samplesPerMs) {
    const before = this.#slices.filter(({ frame }) => frame.from < from).at(-1)?.frame;
    const isSmall =
      before &&
      (before.samples < KEEP_SAMPLES || before.to - before.from < KEEP_SHARE * (scene.to - scene.from));
    if (isSmall && before.to >= from) from = before.from;
    const length = Math.ceil(this.#sliceSamples / samplesPerMs);
    return { from: to - from > 1.5 * length ? to - length : from, to };
  }

  /**
   * Null if the job's tracks have changed meanwhile.
   * @param {Scene} scene
   * @param {string[][]} parameters
   * @param {Span} span
   * @param {number} share of the usual room for values
   * @param {AbortSignal} signal
   */
  async #fetch(scene, parameters, { from, to }, share, signal) {
    const window = Object.entries({ from, to, percent: Math.min(100, Math.ceil(100 * share)) });
    const packed = await ask("frame", [...parameters, ...window.map((pair) => pair.map(String))], signal);
    const frame = await unpackFrame(packed);
    signal.throwIfAborted();
    return frame.tracks === scene.job.track_nodes.length ? frame : null;
  }

  /** @param {Slice} slice */
  #insert(slice) {
    const { from, to } = slice.frame;
    const earlier = this.#slices.filter(({ frame }) => frame.from < from);
    for (const each of earlier) {
      each.frame.to = Math.min(each.frame.to, from);
      each.freshTo = Math.min(each.freshTo, from);
    }
    this.#slices = [...earlier, slice, ...this.#slices.filter(({ frame }) => frame.from >= to)];
  }

  /**
   * Fetches one frame that is missing or stale. False if there was none.
   * @param {Scene} scene
   * @param {AbortSignal} signal to be raised when the view or the tracks change
   * @param {number} [node]
   */
  async update(scene, signal, node) {
    const { job } = scene;
    const samplesPerMs = samplesOf(job) / (job.to - job.from) / (node === undefined ? 1 : job.nodes.length);
    const isSliced = samplesPerMs * (scene.to - scene.from) > 4 * FIRST_SLICE_SAMPLES;
    const shareOf = (/** @type {Span} */ { from, to }) =>
      ((isSliced ? FINENESS : 1) * (to - from)) / (scene.to - scene.from);
    const parametersFor = (/** @type {string[]} */ metrics) => [
      ...metrics.map((name) => [`metric.${name}`, "1"]),
      ...(scene.step ? [["step", scene.step.name]] : []),
      ...(isSliced ? [["held", String(Math.floor(HELD_SHARE * (scene.to - scene.from)))]] : []),
      ...(node === undefined ? [] : [["node", String(node)]]),
    ];
    const gaps = this.#gaps(scene);
    const lacking = [...this.#slices]
      .reverse()
      .find((slice) => slice.frame.samples >= KEEP_SAMPLES && lackingMetrics(slice, scene).length > 0);
    // A running job always has something new, which must take turns with the rest.
    if (this.#fetchedLatest && gaps[0]?.to === scene.to && (lacking || gaps.length > 1)) gaps.shift();
    this.#fetchedLatest = gaps[0]?.to === scene.to;

    if (lacking && !this.#fetchedLatest) {
      const metrics = lackingMetrics(lacking, scene);
      const share = (shareOf(lacking.frame) * metrics.length) / scene.metrics.length;
      const parameters = [...parametersFor(metrics), ["only_metrics", "1"]];
      const frame = await this.#fetch(scene, parameters, lacking.frame, share, signal);
      if (!frame) return false;
      lacking.frame.channels.push(...frame.channels);
      for (const name of metrics) lacking.metrics.add(name);
      return true;
    }
    if (gaps.length === 0) return false;
    const span = this.#nextSlice(scene, gaps[0], isSliced ? samplesPerMs : 0);
    const metrics = scene.metrics.map(({ name }) => name);
    this.#staleSinceAsked = Infinity;
    const frame = await this.#fetch(scene, parametersFor(metrics), span, shareOf(span), signal);
    if (!frame) return false;
    this.#insert({ frame, metrics: new Set(metrics), freshTo: Math.min(span.to, this.#staleSinceAsked) });
    this.#sliceSamples = Math.min(2 * this.#sliceSamples, MOST_SLICE_SAMPLES);
    return true;
  }
}

/** @param {Job} job */
export const samplesOf = (job) => job.loop_count ?? 0;
