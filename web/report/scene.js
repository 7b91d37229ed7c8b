// What the user chose, kept in the URL, and the scene that follows from it.
import { onUrlChange, readUrl, writeUrl } from "shared/url.js";

/** @import { Choice, Description, Frame, Job, Scene, Span } from "report/types.js" */

const LEAST_SPAN_MS = 2000;

/** @type {Choice} */
let choice = { zoom: null, step: null, node: null, metrics: null, aggregate: "outliers" };
/** @type {Job | null} */
let shownJob = null;
let onChange = () => {};

/** @param {Job} job */
function readChoice(job) {
  const url = readUrl();
  const time = (/** @type {string} */ key, /** @type {number} */ otherwise) =>
    url.has(key) ? job.zero + 1000 * parseFloat(url.get(key) ?? "") : otherwise;
  const [from, to] = [time("from", -Infinity), time("to", Infinity)];
  const aggregate = url.get("pixels") ?? "";
  choice = {
    zoom: from < to && (url.has("from") || url.has("to")) ? { from, to } : null,
    step: url.get("step"),
    node: url.get("node"),
    metrics: url.get("metrics")?.split(",") ?? null,
    aggregate: ["mean", "min", "max"].includes(aggregate) ? aggregate : "outliers",
  };
}

/** @param {() => void} listener called when the choice has changed */
export function onChoice(listener) {
  onChange = listener;
  onUrlChange(() => {
    if (shownJob) readChoice(shownJob);
    listener();
  });
}

/** @param {Parameters<typeof writeUrl>[1]} [options] */
function writeChoice(options) {
  const seconds = (time = NaN) => (Number.isFinite(time) ? (time - (shownJob?.zero ?? 0)) / 1000 : null);
  writeUrl(
    {
      step: choice.step,
      from: seconds(choice.zoom?.from),
      to: seconds(choice.zoom?.to),
      node: choice.node,
      metrics: choice.metrics?.join(","),
      pixels: choice.aggregate === "outliers" ? null : choice.aggregate,
    },
    options,
  );
}

/**
 * In whole seconds since the job's start, so that a window is exactly what its times say.
 * @param {Span} span
 */
function inWholeSeconds({ from, to }) {
  const rounded = (/** @type {number} */ ms) => 1000 * Math.round(ms / 1000);
  const start = (shownJob?.zero ?? 0) + rounded(from - (shownJob?.zero ?? 0));
  return { from: start, to: start + rounded(to - from) };
}

/**
 * @param {Partial<Choice>} changes
 * @param {Parameters<typeof writeUrl>[1]} [options] how the change enters the history
 */
export function choose(changes, options) {
  choice = { ...choice, ...changes };
  if (changes.zoom && Number.isFinite(changes.zoom.to - changes.zoom.from))
    choice.zoom = inWholeSeconds(changes.zoom);
  writeChoice(options);
  onChange();
}

/**
 * The part of a span that lies within another, or null.
 * @param {Span} span
 * @param {Span} other
 */
export function overlap(span, other) {
  const shared = { from: Math.max(span.from, other.from), to: Math.min(span.to, other.to) };
  return shared.from < shared.to ? shared : null;
}

/**
 * Chooses a step, or all. As much of the zoom stays as lies within it.
 * @param {Scene} scene
 * @param {string | null} name
 */
export function chooseStep(scene, name) {
  const whole = scene.job.steps.find((step) => step.name === name) ?? scene.job;
  const kept = isZoomed(scene) && overlap(scene, whole);
  choose({ step: name, zoom: kept ? fitted(kept, whole) : null });
}

/**
 * Moves a span into another, in whole milliseconds. Null if that is all of it.
 * @param {Span} span
 * @param {Span} whole
 */
export function fitted(span, whole) {
  const length = Math.round(Math.max(span.to - span.from, LEAST_SPAN_MS));
  if (length >= whole.to - whole.from) return null;
  const from = Math.round(
    Math.min(Math.max((span.from + span.to - length) / 2, whole.from), whole.to - length),
  );
  return { from, to: from + length };
}

/**
 * @param {Scene} scene
 * @param {number} factor below 1 zooms in
 * @param {number} pivot the time that stays in its place
 */
export function zoomBy(scene, factor, pivot = (scene.from + scene.to) / 2) {
  const span = { from: pivot - (pivot - scene.from) * factor, to: pivot + (scene.to - pivot) * factor };
  choose({ zoom: fitted(span, scene.whole) });
}

/**
 * Chooses a track's node, or lets go of it if it is chosen.
 * @param {Scene} scene
 * @param {number} track
 */
export function toggleNode(scene, track) {
  const name = scene.job.nodes[scene.job.track_nodes[track]];
  choose({ node: name === scene.node?.name ? null : name });
}

/**
 * The first and last track of some neighbouring nodes.
 * @param {Job} job
 * @param {number} firstNode
 * @param {number} lastNode
 */
export function tracksOfNodes(job, firstNode, lastNode) {
  if (job.track_nodes.length === job.nodes.length) return { first: firstNode, last: lastNode };
  return { first: job.track_nodes.indexOf(firstNode), last: job.track_nodes.lastIndexOf(lastNode) };
}

/**
 * A scene without frames. What the URL names and the job lacks, so far, is left out.
 * @param {Description} description
 * @param {Job} job
 * @returns {Scene}
 */
export function makeScene(description, job) {
  if (!shownJob) readChoice(job);
  const hasMoved = shownJob && shownJob.zero !== job.zero;
  shownJob = job;
  // The URL counts from the job's start, which a running job's later records can move.
  if (hasMoved) writeChoice({ replace: true });
  const step = job.steps.find(({ name }) => name === choice.step) ?? null;
  const whole = { from: (step ?? job).from, to: Math.max((step ?? job).to, (step ?? job).from + 1) };
  const tracks = (step?.tracks ?? [[0, job.track_nodes.length - 1]]).flatMap(([first, last]) =>
    Array.from({ length: last - first + 1 }, (_, i) => first + i),
  );
  const positions = new Int32Array(job.track_nodes.length).fill(-1);
  tracks.forEach((track, position) => (positions[track] = position));
  const node = job.nodes.indexOf(choice.node ?? "");
  const zoom = choice.zoom && overlap(choice.zoom, whole);
  const names = choice.metrics ?? job.first_metrics;
  return {
    description,
    job,
    choice,
    ...((zoom && fitted(zoom, whole)) ?? whole),
    whole,
    step,
    node: node < 0 ? null : { name: job.nodes[node], ...tracksOfNodes(job, node, node) },
    tracks,
    positions,
    metrics: job.metrics.filter(({ name }) => names.includes(name)),
    findings: job.findings.filter((finding) => !step || finding.step === step.id),
    frames: [],
    nodeFrames: [],
  };
}

/**
 * What the URL names and the scene had to leave out, for sayLacking.
 * @param {Scene} scene
 */
export function lacking({ choice: { step, node, zoom, metrics }, job, whole, ...scene }) {
  const url = readUrl();
  const ends = ["from", "to"].filter((key) => url.has(key));
  return [
    step !== null && !scene.step && `step ${step}`,
    node !== null && !scene.node && `node ${node}`,
    ends.length > 0 &&
      !(zoom && overlap(zoom, whole)) &&
      `the time ${ends.map((key) => `${key} ${url.get(key)}`).join(" ")} s`,
    ...(metrics ?? []).map(
      (name) => name !== "" && !job.metrics.some((metric) => metric.name === name) && `metric ${name}`,
    ),
  ];
}

/**
 * Whether there is anything to draw over time. Without loops, a file still has the power of its steps.
 * @param {Scene} scene
 */
export function hasSeries({ job, description }) {
  return job.has_loops || (job.steps.length > 1 && description.power !== undefined);
}

/**
 * The frames that belong to the scene's step and reach into its window.
 * @param {Scene} scene
 * @param {Frame[]} frames
 */
export function framesIn(scene, frames) {
  return frames.filter(
    (frame) =>
      (!scene.step || frame.step === null || frame.step === scene.step.id) &&
      frame.from < scene.to &&
      frame.to > scene.from,
  );
}

/** @param {Scene} scene */
export function isZoomed(scene) {
  return scene.from > scene.whole.from || scene.to < scene.whole.to;
}
