// Keeps a served page up to date: asks what has changed, and fetches frames for that and for the user's zoom.
import { isZoomed } from "report/scene.js";
import { unpackFrame } from "report/unpack.js";

/** @import { Description, Frame, Job, Scene } from "report/types.js" */

const POLL_MS = 300;
const RETRY_MS = 3000;
const BUSY_MS = 1500;
const SLOW_DRAW_MS = 100;

/** A frame with more samples is worth keeping: only what comes after it is fetched again. */
const KEEP_SAMPLES = 50000;
/** Nor is one kept that is shorter than this share of the window, so that they stay few. */
const KEEP_SHARE = 1 / 100;

/**
 * @param {string} path
 * @param {string[][]} parameters
 * @param {AbortSignal} [signal]
 */
async function ask(path, parameters, signal) {
  const token = new URLSearchParams(location.search).get("token") ?? "";
  const response = await fetch(`${path}?${new URLSearchParams([["token", token], ...parameters])}`, {
    signal,
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/**
 * The earliest time whose samples may differ between two states of a job.
 * @param {Job | null} before
 * @param {Job} after
 */
function changedFrom(before, after) {
  const [ends, earlier] = [after.track_ends ?? [], before?.track_ends ?? []];
  if (ends.length !== earlier.length) return -Infinity;
  return ends.reduce(
    (from, end, track) => (end === earlier[track] ? from : Math.min(from, end, earlier[track])),
    Infinity,
  );
}

/** The frames of one question, which follow each other in time. */
class Holding {
  /** @type {Frame[]} */
  frames = [];
  /** What the frames answer. */
  key = "";
  staleFrom = -Infinity;
  /** The same, counted from the latest request on: its answer may lack what came since. */
  #staleSinceAsked = Infinity;

  /** @param {number} from */
  expire(from) {
    this.staleFrom = Math.min(this.staleFrom, from);
    this.#staleSinceAsked = Math.min(this.#staleSinceAsked, from);
  }

  /**
   * @param {Scene} scene
   * @param {number} [node]
   */
  static question(scene, node) {
    const parameters = scene.metrics.map(({ name }) => [`metric.${name}`, "1"]);
    if (scene.step) parameters.push(["step", scene.step.name]);
    if (node !== undefined) parameters.push(["node", String(node)]);
    const key = JSON.stringify([
      parameters,
      scene.job.track_nodes.length,
      scene.from,
      isZoomed(scene) && scene.to,
    ]);
    return { parameters, key };
  }

  /**
   * Fetches what is missing or stale. True if there was any.
   * @param {Scene} scene
   * @param {AbortSignal} signal
   * @param {number} [node]
   */
  async update(scene, signal, node) {
    const { parameters, key } = Holding.question(scene, node);
    const staleFrom =
      key === this.key ? Math.min(this.staleFrom, this.frames.at(-1)?.to ?? -Infinity) : -Infinity;
    if (staleFrom >= scene.to) return false;
    const kept = this.frames.filter(({ from }) => from < staleFrom);
    const last = kept.at(-1);
    if (last && (last.samples < KEEP_SAMPLES || last.to - last.from < KEEP_SHARE * (scene.to - scene.from)))
      kept.pop();
    const from = Math.min(kept.at(-1)?.to ?? scene.from, Math.max(staleFrom, scene.from));
    const share = (scene.to - from) / (scene.to - scene.from);
    const window = Object.entries({ from, to: scene.to, percent: Math.ceil(100 * share) });
    this.#staleSinceAsked = Infinity;
    const frame = await unpackFrame(
      await ask("frame", [...parameters, ...window.map((pair) => pair.map(String))], signal),
    );
    // A node that joined meanwhile has renumbered the tracks; the next state will bring it.
    if (frame.tracks !== scene.job.track_nodes.length) return false;
    this.frames = [...kept.map((earlier) => ({ ...earlier, to: Math.min(earlier.to, from) })), frame];
    this.key = key;
    this.staleFrom = this.#staleSinceAsked;
    return true;
  }
}

/** @param {Scene | null} scene */
const viewOf = (scene) => (scene ? Holding.question(scene).key : "");

/** @param {number} ms */
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export class Follower {
  /** @type {Description | null} */
  description = null;
  /** The server's clock, which is the one that knows how old a record is. */
  now = 0;
  connected = true;
  #version = "";
  #polls = 0;
  #newestPoll = 0;
  #undrawn = false;
  #whole = new Holding();
  #zoomed = new Holding();
  #node = new Holding();
  #wake = () => {};
  /** The view that frames are being fetched for, and the means to give that up. */
  #asking = { view: "", controller: new AbortController() };
  /** Whether frames are taking so long that the page should say so. */
  busy = false;

  /**
   * The best frames at hand. Until those of a new zoom arrive, the whole job's stand in.
   * @param {Scene} scene
   */
  framesFor(scene) {
    const zoomed = this.#zoomed.key === Holding.question(scene).key;
    const stale = this.#whole.frames[0]?.tracks !== scene.job.track_nodes.length;
    const { frames } = zoomed || (stale && this.#zoomed.frames.length > 0) ? this.#zoomed : this.#whole;
    const node = scene.node && scene.job.track_nodes[scene.node.first];
    return {
      frames: frames.filter(({ tracks }) => tracks === scene.job.track_nodes.length),
      nodeFrames:
        node !== null && this.#node.key === Holding.question(scene, node).key ? this.#node.frames : [],
    };
  }

  /**
   * The job or the user's view has changed. Frames that are on their way for another view are given up.
   * @param {Scene | null} scene
   */
  wake(scene) {
    if (viewOf(scene) !== this.#asking.view) this.#asking.controller.abort();
    this.#wake();
  }

  async #poll() {
    const number = ++this.#polls;
    const { version, now, description } = await ask("state", [["known", this.#version]]);
    if (number < this.#newestPoll) return;
    this.#newestPoll = number;
    [this.#version, this.now] = [version, now];
    if (!description) return;
    const from = description.job ? changedFrom(this.description?.job ?? null, description.job) : Infinity;
    for (const holding of [this.#whole, this.#zoomed, this.#node]) holding.expire(from);
    this.description = description;
    this.#undrawn = true;
  }

  /**
   * @param {Scene | null} scene
   * @param {AbortSignal} signal
   */
  async #fetchFrames(scene, signal) {
    if (!scene?.job.has_loops) return false;
    const holding = isZoomed(scene) ? this.#zoomed : this.#whole;
    const fetched = await holding.update(scene, signal);
    const reduced = holding.frames.some(({ layers }) => layers[0].use !== "samples");
    if (!scene.node || !reduced) {
      this.#node.key = "";
      return fetched;
    }
    return (await this.#node.update(scene, signal, scene.job.track_nodes[scene.node.first])) || fetched;
  }

  /**
   * Apart from the polls, which go on while the server reads a large job.
   * @param {() => Scene | null} currentScene
   * @param {(changed: boolean) => void} draw
   */
  async #keepFrames(currentScene, draw) {
    for (;;) {
      const woken = new Promise((resolve) => (this.#wake = () => resolve(null)));
      const scene = currentScene();
      this.#asking = { view: viewOf(scene), controller: new AbortController() };
      const timer = setTimeout(() => (this.busy = true), BUSY_MS);
      // What was fetched stays. The polls tell of a lost server, and bring the next try.
      const fetched = await this.#fetchFrames(scene, this.#asking.controller.signal).catch(() => false);
      clearTimeout(timer);
      this.busy = false;
      const began = performance.now();
      if (fetched || this.#undrawn) draw(true);
      this.#undrawn = false;
      if (performance.now() - began > SLOW_DRAW_MS) {
        // The user gets a turn. What was polled before the drawing is then too old to ask frames for.
        await pause(SLOW_DRAW_MS);
        await this.#poll().catch(() => {});
      }
      await woken;
    }
  }

  /**
   * Runs for as long as the page does.
   * @param {() => Scene | null} currentScene
   * @param {(changed: boolean) => void} draw called after every poll, and when frames have come
   */
  async run(currentScene, draw) {
    this.#keepFrames(currentScene, draw);
    for (;;) {
      const paused = pause(this.connected ? POLL_MS : RETRY_MS);
      try {
        await this.#poll();
        this.connected = true;
        this.wake(currentScene());
      } catch {
        this.connected = false;
      }
      // A change is drawn with its frames, unless they take long.
      draw(this.#undrawn && this.busy);
      this.#undrawn &&= !this.busy;
      await paused;
    }
  }
}
