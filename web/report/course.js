// The course of the job on the charts' time axis: steps, regions, EAR's phases, frequency changes and findings.
import { element, fill, swatch } from "shared/dom.js";
import { counted, quantity } from "shared/format.js";
import { heading, line } from "report/readout.js";
import { regionLegend, regionMarks } from "report/regions.js";
import { choose, chooseStep, fitted, overlap } from "report/scene.js";
import { Surface } from "report/surface.js";
import { across, elapsedSpan, placeSpan, timeAxis } from "report/time.js";

/** @import { Finding, Scene, Span, Step } from "report/types.js" */
/** @typedef {Span & { text: string, note?: string, colour?: string, activate?: () => void }} Mark */

/** The series colour of each phase. */
const PHASE_SERIES = [4, 1, 2, 3, 6];

/**
 * EAR's phases in the order of its numbers, with the keys of their shares in a summary.
 * @param {Scene} scene
 */
export function phasesOf({ description: { keys, phase_keys } }) {
  return phase_keys.map((key, i) => ({
    key,
    name: keys[key].label,
    colour: `var(--series-${PHASE_SERIES[i]})`,
  }));
}

const MOST_FINDING_LINES = 6;

/** More regions than this would only blur a chart. */
const MOST_TINTS = 100;

/** Around a finding that is only a moment: enough for several samples. */
const MARGIN_MS = 120000;

/** A mark that is narrower has no room for its text. */
const LABELLED_PX = 140;

/**
 * Zooms to a finding within its step, and chooses its node if it has only one. It shows some of the time
 * around it, except that the GPU table is to give the means of a GPU's finding.
 * @param {Scene} scene
 * @param {Finding} finding
 */
export function showFinding(scene, finding) {
  const { steps } = scene.job;
  const step = /** @type {Step} */ (steps.find(({ id }) => id === finding.step));
  const leastMargin = Math.min((step.to - step.from) / 20, MARGIN_MS);
  const margin = finding.places[0][2] >= 0 ? 0 : Math.max((finding.to - finding.from) / 4, leastMargin);
  const nodes = new Set(finding.places.flatMap(([first, last]) => [first, last]));
  const span = overlap({ from: finding.from - margin, to: finding.to + margin }, step) ?? step;
  const isMixed = steps.some((other) => other !== step && other.tracks.length > 0 && overlap(other, span));
  const chosen = isMixed ? step : scene.step;
  choose({
    step: chosen?.name ?? null,
    zoom: fitted(span, chosen ?? scene.whole),
    node: nodes.size === 1 ? scene.job.nodes[[...nodes][0]] : null,
  });
}

/**
 * @param {Scene} scene
 * @returns {Mark[]}
 */
function phaseMarks(scene) {
  /** @type {Mark[]} */
  const marks = [];
  const phases = phasesOf(scene);
  for (const frame of scene.frames) {
    for (const [from, end, phase] of frame.phases.filter(([from]) => from < frame.to)) {
      const [to, last, { name, colour }] = [Math.min(end, frame.to), marks.at(-1), phases[phase - 1]];
      if (last?.to === from && last.text === name) last.to = to;
      else marks.push({ from, to, text: name, colour });
    }
  }
  return marks;
}

/**
 * @param {Scene} scene
 * @returns {Mark[]}
 */
function frequencyMarks(scene) {
  const changes = scene.frames.flatMap((frame) => frame.changes.filter(([from]) => from < frame.to));
  return changes.map(([from, to, count, low, high, track]) => ({
    from,
    to,
    text: `to ${[...new Set([low, high].map((khz) => quantity(khz, "kHz")))].join(" – ")}`,
    note: count === 1 ? scene.job.track_labels[track] : counted(count, "change"),
  }));
}

/**
 * The times of some places, with those that overlap joined.
 * @param {Finding["places"]} places
 */
function joined(places) {
  /** @type {Span[]} */
  const spans = [];
  for (const [, , , from, to] of [...places].sort((a, b) => a[3] - b[3])) {
    const before = spans.at(-1);
    if (before && from <= before.to) before.to = Math.max(before.to, to);
    else spans.push({ from, to });
  }
  return spans;
}

/**
 * @param {Scene} scene
 * @param {Finding} finding
 * @returns {Mark[]}
 */
function findingMarks(scene, finding) {
  const [first, last] = finding.places[0];
  const alone = finding.places.every((place) => place[0] === first && place[1] === first);
  const text = finding.title + (alone && first === last ? ` · ${scene.job.nodes[first]}` : "");
  return joined(finding.places).map((span) => ({
    ...span,
    text,
    activate: () => showFinding(scene, finding),
  }));
}

/**
 * @param {Scene} scene
 * @param {Mark[]} marks
 * @param {string} kind
 * @param {boolean} labelled
 */
function drawMarks(scene, marks, kind, labelled) {
  return marks.flatMap((mark) => {
    const place = placeSpan(scene, mark);
    const style = place + (mark.colour ? ` background: ${mark.colour}` : "");
    return place
      ? [element("div", { class: `mark ${kind}`, style }, labelled && element("span", {}, mark.text))]
      : [];
  });
}

/**
 * The text of a line's only mark, on its roomier side, if it does not fit inside.
 * @param {Scene} scene
 * @param {Mark[]} marks
 * @param {number} widthPx
 */
function labelBeside(scene, [mark, ...others], widthPx) {
  const [left, right] = [Math.max(across(scene, mark.from), 0), Math.min(across(scene, mark.to), 1)];
  if (others.length > 0 || right < left || (right - left) * widthPx >= Math.min(LABELLED_PX, widthPx / 3))
    return null;
  const style = left > 1 - right ? `right: ${100 * (1 - left)}%` : `left: ${100 * right}%`;
  return element("span", { class: "beside", style }, mark.text);
}

/**
 * The same marks, small, along the edges of a chart.
 * @param {Scene} scene
 */
export function chartMarks(scene) {
  const regions = regionMarks(scene);
  const findings = joined(scene.findings.flatMap((finding) => finding.places)).map((span) => ({
    ...span,
    text: "",
  }));
  return [
    ...drawMarks(scene, regions.length > MOST_TINTS ? [] : regions, "region", false),
    ...drawMarks(scene, phaseMarks(scene), "phase", false),
    ...drawMarks(scene, findings, "finding", false),
    ...drawMarks(scene, frequencyMarks(scene), "frequency", false),
  ];
}

/** @param {Scene} scene */
function linesOf(scene) {
  const steps = (scene.step ? [scene.step] : scene.job.steps).map((step) => ({
    ...step,
    text: `Step ${step.name}`,
    activate: () => chooseStep(scene, scene.step ? null : step.name),
  }));
  const findings = scene.findings.map((finding) => findingMarks(scene, finding));
  // The dearest get a line each, and the rest share the last.
  const findingLines = [
    ...findings.slice(0, MOST_FINDING_LINES - 1),
    findings.slice(MOST_FINDING_LINES - 1).flat(),
  ];
  return [
    {
      label: "Steps",
      kind: "step",
      marks: scene.job.steps.length > 1 ? steps.sort((a, b) => b.to - b.from - (a.to - a.from)) : [],
    },
    { label: "Regions", kind: "region", marks: regionMarks(scene) },
    { label: "EAR phase", kind: "phase", marks: phaseMarks(scene) },
    { label: "Frequency", kind: "frequency", marks: frequencyMarks(scene) },
    ...findingLines.map((marks, i) => ({ label: i === 0 ? "Findings" : "", kind: "finding", marks })),
  ].filter(({ marks }) => marks.length > 0);
}

/**
 * The marks within a few pixels, the topmost first.
 * @param {Mark[]} marks
 * @param {Span} pixel
 */
function marksAt(marks, pixel) {
  const near = (/** @type {number} */ slack) =>
    marks.filter(({ from, to }) => from < pixel.to + slack && to >= pixel.from - slack).reverse();
  return near(0).length > 0 ? near(0) : near(4 * (pixel.to - pixel.from));
}

export class Course {
  /** @param {HTMLElement} card */
  constructor(card) {
    this.card = card;
    this.surface = new Surface("Steps, regions, phases, frequency changes and findings over time");
    this.lines = element("div");
    this.foot = element("div");
    card.append(element("div", { class: "plot" }, this.lines, this.surface.element), this.foot);
  }

  /** @param {Scene} scene */
  draw(scene) {
    const lines = linesOf(scene);
    this.card.hidden = lines.length === 0;
    const widthPx = this.lines.clientWidth;
    fill(
      this.lines,
      ...lines.map(({ label, kind, marks }) => {
        const beside = kind === "finding" && labelBeside(scene, marks, widthPx);
        return element(
          "div",
          { class: "course-line" },
          element("span", { class: "row-label" }, label),
          ...drawMarks(scene, marks, kind, kind !== "frequency" && !beside),
          beside,
        );
      }),
    );
    const phases = phasesOf(scene).filter(({ name }) => phaseMarks(scene).some(({ text }) => text === name));
    const key = (/** @type {string} */ kind, /** @type {string} */ text) =>
      lines.some((line) => line.kind === kind) &&
      element("span", {}, element("i", { class: `swatch ${kind}-key` }), text);
    const legend = [...regionLegend(scene), ...phases].map(({ name, colour }) =>
      element("span", {}, swatch(colour), name),
    );
    fill(
      this.foot,
      timeAxis(scene, widthPx),
      element(
        "div",
        { class: "legend muted" },
        ...legend,
        key("frequency", "EAR changed the CPU frequency"),
        key("finding", "Finding"),
      ),
    );
    const under = (/** @type {Span} */ span, /** @type {number} */ y) =>
      marksAt(lines[Math.floor(y * lines.length)]?.marks ?? [], span);
    this.surface.subject = {
      scene,
      stops: lines.map((_, i) => (i + 0.5) / lines.length),
      activate: (span, y) => under(span, y)[0]?.activate?.(),
      describe: (span, y) => {
        const marks = under(span, y).slice(0, 8);
        const title = lines[Math.floor(y * lines.length)]?.label || "Findings";
        return [
          ...heading(scene, title, span),
          ...marks.map((mark) => line(elapsedSpan(scene, mark), mark.text, mark.note)),
        ];
      },
    };
  }
}
