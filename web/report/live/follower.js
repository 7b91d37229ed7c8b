// Keeps a served page up to date: asks what has changed, and fetches frames for that and for the user's view.
import { Connection, pageAddress, pause } from "shared/connection.js";
import { Holding, KEEP_SAMPLES, samplesOf } from "report/live/holding.js";
import { framesIn, isZoomed, makeScene, overlap } from "report/scene.js";

/** @import { Frame, Job, Scene, State } from "report/types.js" */

const POLL_MS = 300;
const RETRY_MS = 1500;
const BUSY_MS = 1500;
const SLOW_DRAW_MS = 100;

/** A view that lacks no more than this share of its time is drawn whole. */
const UNNOTICED_SHARE = 0.002;

/**
 * Names that stay while tracks are added.
 * @param {Job} job
 */
function trackNames({ nodes, track_nodes }) {
  let ordinal = 0;
  return track_nodes.map((node, track) => {
    ordinal = track_nodes[track - 1] === node ? ordinal + 1 : 0;
    return `${ordinal} ${nodes[node]}`;
  });
}

/**
 * The earliest time whose samples may differ between two states of a job.
 * @param {Job} before
 * @param {Job} after
 * @param {number[]} numbers where the tracks of the first are in the second
 */
function changedFrom(before, after, numbers) {
  if (before.from !== after.from && samplesOf(after) < 10 * KEEP_SAMPLES) return -Infinity;
  const earlierEnds = new Map(numbers.map((number, track) => [number, before.track_ends?.[track]]));
  let from = Infinity;
  after.track_ends?.forEach((end, track) => {
    const earlier = earlierEnds.get(track) ?? after.track_starts?.[track] ?? -Infinity;
    if (end !== null && end !== earlier) from = Math.min(from, end, earlier);
  });
  return from;
}

/**
 * The scene's job with all its steps and time.
 * @param {Scene} scene
 */
const wholeOf = (scene) => ({ ...scene, step: null, from: scene.job.from, to: scene.job.to });

/** @param {Scene} scene */
const isPart = (scene) => isZoomed(scene) || (scene.step !== null && scene.job.steps.length > 1);

/** @param {Scene} scene */
const partKey = (scene) => JSON.stringify([scene.step?.name, isZoomed(scene) && [scene.from, scene.to]]);

/** @param {Scene} scene */
const nodeKey = (scene) => `${partKey(scene)} ${scene.node?.name}`;

/** @param {Scene | null} scene */
const viewOf = (scene) => (scene ? `${nodeKey(scene)} ${scene.metrics.map(({ name }) => name)}` : "");

/** @param {Frame} frame */
const holdsSamples = (frame) => frame.channels.every(({ layers }) => layers.samples);

/**
 * Frames of the whole job as frames of the scene. Bins cannot part a step from one beside it.
 * @param {Scene} scene
 * @param {Frame[]} frames
 */
function standIns({ step, job }, frames) {
  if (!step) return frames;
  if (job.steps.some((other) => other !== step && overlap(other, step)))
    return frames.every(holdsSamples) ? frames : [];
  return frames.map((frame) => ({ ...frame, power: frame.power.map((row) => ({ ...row, step: step.id })) }));
}

export class Follower {
  /** @type {State | null} The latest, with the latest description. */
  state = null;
  /** @type {{ since: number, reason: string } | null} Why frames do not come. */
  failure = null;
  /** Whether a frame is taking so long that the page should say so. */
  busy = false;
  #polls = 0;
  #newestPoll = 0;
  #undrawn = false;
  #holdings = { whole: new Holding(), part: new Holding(), node: new Holding() };
  #wake = () => {};
  /** The view that frames are being fetched for, and the means to give that up. */
  #asking = { view: "", controller: new AbortController() };

  /** @param {(changed: boolean) => void} draw called after every poll, and when frames have come */
  constructor(draw) {
    this.draw = draw;
    this.connection = new Connection(() => draw(true));
  }

  #scene() {
    const description = this.state?.description;
    return description?.job ? makeScene(description, description.job) : null;
  }

  /**
   * The scene with the best frames at hand: the whole job's stand in until those of a zoom or step arrive. It
   * is cut to the time that they cover, since time without frames would be drawn as time without data.
   * @param {Scene} scene
   * @returns {Scene}
   */
  complete(scene) {
    const { whole, part, node } = this.#holdings;
    const own = isPart(scene) ? part.framesFor(partKey(scene), scene) : [];
    const rest = { ...scene, to: own[0]?.from ?? scene.to };
    const others = rest.to > rest.from ? standIns(scene, whole.framesFor("", rest)) : [];
    const joins = own.length === 0 || (others.at(-1)?.to ?? 0) >= rest.to;
    const earlier = joins ? others.map((frame) => ({ ...frame, to: Math.min(frame.to, rest.to) })) : [];
    const frames = framesIn(scene, [...earlier, ...own]);
    const nodeFrames = node.framesFor(nodeKey(scene), scene);
    const shown = { ...scene, frames, nodeFrames: nodeFrames[0]?.from <= scene.from ? nodeFrames : [] };
    if (frames.length === 0) return shown;
    const [from, to] = [frames[0].from, frames[frames.length - 1].to];
    if (from - scene.from > UNNOTICED_SHARE * (scene.to - scene.from))
      Object.assign(shown, { from, readShare: (scene.to - from) / (scene.to - scene.from) });
    if (to < scene.to && (this.failure || this.connection.fault || this.busy))
      Object.assign(shown, { to, whole: isZoomed(scene) ? scene.whole : { ...scene.whole, to } });
    return shown;
  }

  /** The job or the user's view has changed. Frames that are on their way for another view are given up. */
  wake() {
    if (viewOf(this.#scene()) !== this.#asking.view) this.#asking.controller.abort();
    this.#wake();
  }

  /**
   * @param {Job | null} before null if its frames are void
   * @param {Job | null} after
   */
  #carryFramesOver(before, after) {
    const places = new Map(after ? trackNames(after).map((name, track) => [name, track]) : []);
    const numbers = before ? trackNames(before).map((name) => places.get(name) ?? -1) : [];
    const keepsTracks = before && after && !numbers.includes(-1);
    if (!keepsTracks || numbers.length !== places.size) this.#asking.controller.abort();
    if (!keepsTracks) {
      this.#holdings = { whole: new Holding(), part: new Holding(), node: new Holding() };
      return;
    }
    for (const holding of Object.values(this.#holdings)) {
      if (numbers.length !== places.size) holding.renumber(numbers, places.size);
      holding.expire(changedFrom(before, after, numbers));
    }
  }

  async #poll() {
    const number = ++this.#polls;
    const before = this.state;
    /** @type {State | null} */
    const state = await this.connection.poll("state", [["known", before?.version ?? ""]]);
    if (!state || number < this.#newestPoll) return;
    this.#newestPoll = number;
    // A server that followed one job, or none yet, has found several.
    if (state.has_list && !new URLSearchParams(location.search).has("job")) {
      if (!state.status) return location.reload();
      history.replaceState(null, "", pageAddress(state.status.id) + location.hash);
    }
    if (state.description) {
      const earlier = this.state?.reading === state.reading ? this.state.description?.job : null;
      this.#carryFramesOver(earlier ?? null, state.description.job);
      this.#undrawn = true;
    }
    this.state = { description: this.state?.description, ...state };
  }

  /**
   * Fetches one frame: for the view, or else for the chosen node, or else for the rest of the job.
   * @param {Scene | null} scene
   * @param {AbortSignal} signal
   */
  async #fetchFrame(scene, signal) {
    if (!scene?.job.has_loops) return false;
    const { whole, part, node } = this.#holdings;
    if (isPart(scene)) part.setView(partKey(scene));
    node.setView(nodeKey(scene));
    const { frames } = this.complete(scene);
    const wantsNode = scene.node && frames.length > 0 && !frames.every(holdsSamples);
    return (
      (wantsNode && (await node.update(scene, signal, scene.job.track_nodes[scene.node?.first ?? 0]))) ||
      (isPart(scene) && (await part.update(scene, signal))) ||
      whole.update(wholeOf(scene), signal)
    );
  }

  /** True if the page should be drawn again. */
  async #tryToFetch() {
    const scene = this.#scene();
    const controller = new AbortController();
    this.#asking = { view: viewOf(scene), controller };
    const timer = setTimeout(() => (this.busy = true), BUSY_MS);
    try {
      const fetched = await this.#fetchFrame(scene, controller.signal);
      const recovered = this.failure !== null;
      this.failure = null;
      return fetched || recovered;
    } catch (error) {
      if (controller.signal.aborted) return false;
      const reason = error instanceof Error ? error.message : String(error);
      this.failure = { since: this.failure?.since ?? Date.now(), reason };
      return true;
    } finally {
      clearTimeout(timer);
      this.busy = false;
    }
  }

  /** Apart from the polls, which go on while the server reads a large job. */
  async #keepFrames() {
    for (;;) {
      const woken = new Promise((resolve) => (this.#wake = () => resolve(null)));
      const fetched = await this.#tryToFetch();
      const began = performance.now();
      if (fetched || this.#undrawn) this.draw(true);
      this.#undrawn = false;
      if (performance.now() - began > SLOW_DRAW_MS) {
        // The user gets a turn. What was polled before the drawing is then too old to ask frames for.
        await pause(SLOW_DRAW_MS);
        await this.#poll();
      }
      if (this.failure) await pause(RETRY_MS);
      if (!fetched || this.failure) await woken;
    }
  }

  /** Runs for as long as the page does. */
  async run() {
    this.#keepFrames();
    for (;;) {
      const paused = pause(POLL_MS);
      await this.#poll();
      if (!this.connection.fault) this.wake();
      // A change is drawn with its frames, unless they take long.
      this.draw(this.#undrawn && this.busy);
      this.#undrawn &&= !this.busy;
      await paused;
    }
  }
}
