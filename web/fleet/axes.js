// The numbers that jobs are plotted by, each with one scale for the whole page.
import { NO_VALUE, duration, percent, quantity, terseQuantity } from "shared/format.js";
import { allJobs, clusterOf, clusters, data, efficiencyFigure, unitOf } from "fleet/model.js";

/** @import { Column, Named } from "fleet/model.js" */

/** @typedef {{ unit: string, factor: number }} Typing The unit in which ranges are typed, and a value's factor. */

/**
 * @typedef {object} Axis
 * @property {string} name
 * @property {string} label
 * @property {Column} values
 * @property {Float32Array} places of the jobs on the scale, from 0 to 1; NaN where unknown
 * @property {(value: number) => number} place
 * @property {(place: number) => number} valueAt
 * @property {number[]} ticks
 * @property {(value: number | null | undefined) => string} format
 * @property {Typing} typing
 */

/**
 * @param {Named} column
 * @param {d3.ScaleContinuousNumeric<number, number>} scale
 * @param {number[]} ticks
 * @param {Axis["format"]} format
 * @param {Typing} typing
 * @returns {Axis}
 */
function axis(column, scale, ticks, format, typing) {
  const place = scale.clamp(true);
  const places = new Float32Array(column.values.length);
  column.values.forEach((value, job) => (places[job] = value == null ? NaN : place(value)));
  return { ...column, places, place, valueAt: scale.invert, ticks, format, typing };
}

const TIME_TICKS = [10, 60, 600, 3600, 6 * 3600, 86400, 7 * 86400];

/**
 * Linear where the values span little, else logarithmic, with room for zero.
 * @param {Named} column
 * @param {string} unit
 * @param {number} factor turns a value into the unit
 */
function amountAxis(column, unit, factor = 1) {
  const [least = 0, most = 1] = d3.extent(/** @type {number[]} */ (column.values));
  /** @type {Axis["format"]} */
  const format = (value) => (unit === "s" ? duration(value) : quantity(value && value * factor, unit));
  const typing = unit === "kHz" ? { unit: "GHz", factor: 1e-6 } : { unit, factor };
  if (most <= 10 * least || (most <= 10 && column.values.every((value) => Number.isInteger(value ?? 0)))) {
    const scale = d3.scaleLinear([least, most], [0, 1]);
    const whole = Number.isInteger(least) && Number.isInteger(most);
    return axis(
      column,
      scale,
      scale.ticks(4).filter((tick) => !whole || Number.isInteger(tick)),
      format,
      typing,
    );
  }
  const leastPositive = d3.min(column.values, (value) => value || null) ?? 1;
  const knee = Math.max(leastPositive, most / 1e7);
  const scale = d3.scaleSymlog([least, most], [0, 1]).constant(knee);
  const decades = d3.range(Math.floor(Math.log10(knee * factor)), Math.log10(most * factor) + 1e-9);
  const steps = decades.length > 4 ? [1] : [1, 3];
  const round = decades.flatMap((decade) => steps.map((step) => (step * 10 ** decade) / factor));
  const ticks = unit === "s" ? TIME_TICKS : round.filter((tick) => tick >= knee);
  return axis(
    column,
    scale,
    [0, ...ticks].filter((tick) => tick >= least && tick <= most),
    format,
    typing,
  );
}

/** @param {Named} column */
function shareAxis(column) {
  return axis(column, d3.scaleLinear(), [0, 0.25, 0.5, 0.75, 1], percent, { unit: "%", factor: 100 });
}

export const ratioAxes = data.features.filter((feature) => feature.is_share).map(shareAxis);
export const amountAxes = data.features.filter((f) => !f.is_share).map((f) => amountAxis(f, f.unit));
/** A job is on the axis of its cluster's measure, and only if it is ranked. */
export const efficiencyAxes = data.measures
  .filter(({ label }) => data.clusters.some((cluster) => cluster.efficiency_unit === label))
  .map((measure) => {
    const values = data.efficiency.map((value, job) => (unitOf(job) === measure.label ? value : null));
    return { ...amountAxis({ ...measure, values }, ""), format: efficiencyFigure };
  });
export const outcomeAxes = [
  amountAxis({ name: "energy_j", label: "Energy", values: data.energy_j }, "Wh", 1 / 3600),
  shareAxis({
    name: "percentile",
    label: "Percentile",
    values: data.percentile.map((value) => value && value / 100),
  }),
].filter(({ values }) => values.some((value) => value != null));

/** Efficiencies differ by powers of ten between clusters, which hides their spread within one. */
export const relativeAxis = axis(
  {
    name: "of_median",
    label: "Of its cluster's median",
    values: allJobs.map((job) => {
      const median = clusters.get(clusterOf(job))?.median_efficiency;
      const efficiency = data.efficiency[job];
      return median && efficiency != null ? efficiency / median : null;
    }),
  },
  d3.scaleLog([1 / 4, 4], [0, 1]),
  [1 / 4, 1 / 2, 1, 2, 4],
  (ratio) => (ratio == null || Number.isNaN(ratio) ? NO_VALUE : `${terseQuantity(ratio, "", 3)}×`),
  { unit: "×", factor: 1 },
);

export const plotAxes = [...ratioAxes, ...amountAxes, ...efficiencyAxes, ...outcomeAxes];
