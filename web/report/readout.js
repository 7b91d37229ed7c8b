// The text of tooltips. Every figure in them is a stored one, never a pixel's.
import { element } from "shared/dom.js";
import { counted, date, terseQuantity } from "shared/format.js";
import { elapsedSpan } from "report/time.js";

/** @import { Metric, Row, Scene, Span } from "report/types.js" */
/** @import { Reading } from "report/bins.js" */
/** @import { Child } from "shared/dom.js" */

/**
 * "cn01", or "cn01 – cn32".
 * @param {Scene} scene
 * @param {{ first: number, last: number }} tracks
 */
export function tracksName(scene, { first, last }) {
  const labels = scene.job.track_labels;
  return first === last ? labels[first] : `${labels[first]} – ${labels[last]}`;
}

/**
 * @param {Child} label
 * @param {string} value
 * @param {string} [note]
 */
export function line(label, value, note) {
  return element(
    "div",
    { class: "readout" },
    element("span", {}, label),
    element("b", {}, value),
    note ? element("span", { class: "muted" }, note) : null,
  );
}

/**
 * @param {Scene} scene
 * @param {string} title
 * @param {Span} span
 */
export function heading(scene, title, span) {
  return [
    element("strong", {}, title),
    element("div", { class: "muted when" }, `${elapsedSpan(scene, span)} · ${date(span.from / 1000)}`),
  ];
}

/**
 * A reading in one line.
 * @param {Child} label
 * @param {Metric} metric
 * @param {Reading | null} reading
 */
export function briefLine(label, metric, reading) {
  if (!reading) return line(label, "no data");
  const [mean, min, max] = [reading.mean, reading.min, reading.max].map((value) =>
    terseQuantity(value, metric.unit, reading.digits),
  );
  return line(label, mean, min === max ? undefined : `${min} to ${max}`);
}

/**
 * A sample's value, or the mean and the extremes with whose they are.
 * @param {Scene} scene
 * @param {Metric} metric
 * @param {Reading | null} reading
 */
export function fullLines(scene, metric, reading) {
  if (!reading || (reading.exact && reading.count === 1)) return [briefLine(metric.label, metric, reading)];
  const text = (/** @type {number} */ value) => terseQuantity(value, metric.unit, reading.digits);
  const whose = (/** @type {Row} */ row) =>
    row.first === row.last && reading.minRow.first !== reading.maxRow.first
      ? tracksName(scene, row)
      : undefined;
  return [
    line("Maximum", text(reading.max), whose(reading.maxRow)),
    line("Mean", text(reading.mean)),
    line("Minimum", text(reading.min), whose(reading.minRow)),
    element(
      "div",
      { class: "muted" },
      reading.exact ? `Of ${counted(reading.count, "sample")}` : "Reduced data",
    ),
  ];
}
