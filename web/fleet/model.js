// The page's data, which replay/fleet/output/fleet_json.c writes, and the groups of jobs that can be looked at.
import { pageData } from "shared/dom.js";
import { NO_VALUE, duration, percent, quantity } from "shared/format.js";

/**
 * @typedef {(number | null)[]} Column
 * @typedef {{ job_count: number, ranked_count: number, implausible_count: number, energy_j: number,
 *   ranked_energy_j: number, saving_j: number }} Sums
 * @typedef {Sums & { cluster: number, description: string, median_efficiency: number | null,
 *   efficiency_unit: string }} Cluster
 * @typedef {{ parent: number, cluster: number, size: number, death: number, selected: boolean,
 *   description: string }} Branch
 * @typedef {{ name: string, label: string, values: Column }} Named
 * @typedef {{ index: number, cluster: number, text: string[], differences: string[],
 *   nearest: { index: number, distance: number }[] }} MarkedJob
 * @typedef {object} Data
 * @property {string} title
 * @property {number | null} start_time
 * @property {number | null} end_time
 * @property {number} min_samples
 * @property {number} min_cluster_size
 * @property {string[]} feature_names
 * @property {string[]} dropped_features
 * @property {{ job_count: number, text: string }[]} left_out
 * @property {Sums} total
 * @property {Cluster[]} clusters by falling saving, as are the users
 * @property {(Sums & { user: string })[]} users
 * @property {MarkedJob[]} marked
 * @property {Branch[]} branches depth first
 * @property {[name: string, user: string, application: string, home: number, cluster: number,
 *   efficiencyKind: number, flaw: string][]} jobs
 * @property {(Named & { unit: string, is_share: boolean })[]} features
 * @property {Named[]} parts
 * @property {Named[]} efficiencies
 * @property {Column} energy_j
 * @property {Column} percentile
 * @property {Column} saving_j
 */

/** @type {Data} */
export const data = pageData();

export const NOISE = -1;
export const allJobs = d3.range(data.jobs.length);
export const clusters = new Map(data.clusters.map((cluster) => [cluster.cluster, cluster]));

/** @param {number} job */
export const nameOf = (job) => data.jobs[job][0];
/** @param {number} job */
export const userOf = (job) => data.jobs[job][1] || "unknown";
/** @param {number} job */
export const applicationOf = (job) => data.jobs[job][2] || "unknown";
/** @param {number} job */
export const clusterOf = (job) => data.jobs[job][4];
/** @param {number} job What cannot be true of it, or "". */
export const flawOf = (job) => data.jobs[job][6];

/** @param {number | null} joules */
export const energy = (joules) => (joules == null ? NO_VALUE : quantity(joules / 3600, "Wh"));

/**
 * A number that every job may have, with one scale for the whole page.
 * @typedef {object} Axis
 * @property {string} name
 * @property {string} label
 * @property {Column} values
 * @property {Float32Array} places of the jobs on the scale, from 0 to 1; NaN where unknown
 * @property {(value: number) => number} place
 * @property {(place: number) => number} valueAt
 * @property {number[]} ticks
 * @property {(value: number | null | undefined) => string} format
 */

/**
 * @param {Named} column
 * @param {d3.ScaleContinuousNumeric<number, number>} scale
 * @param {number[]} ticks
 * @param {Axis["format"]} format
 * @returns {Axis}
 */
function axis(column, scale, ticks, format) {
  const place = scale.clamp(true);
  const places = new Float32Array(column.values.length);
  column.values.forEach((value, job) => (places[job] = value == null ? NaN : place(value)));
  return { ...column, places, place, valueAt: scale.invert, ticks, format };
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
  if (most <= 10 * least || (most <= 10 && column.values.every((value) => Number.isInteger(value ?? 0)))) {
    const scale = d3.scaleLinear([least, most], [0, 1]);
    const whole = Number.isInteger(least) && Number.isInteger(most);
    return axis(
      column,
      scale,
      scale.ticks(4).filter((tick) => !whole || Number.isInteger(tick)),
      format,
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
  );
}

/** @param {Named} column */
function shareAxis(column) {
  return axis(column, d3.scaleLinear(), [0, 0.25, 0.5, 0.75, 1], percent);
}

export const ratioAxes = data.features.filter((feature) => feature.is_share).map(shareAxis);
export const amountAxes = data.features.filter((f) => !f.is_share).map((f) => amountAxis(f, f.unit));
export const efficiencyAxes = data.efficiencies
  .filter(({ values }, index) => values.some((value) => value) && (index === 0 || isClusterEfficiency(index)))
  .map((column) => amountAxis(column, ""));
export const outcomeAxes = [
  amountAxis({ name: "energy_j", label: "Energy", values: data.energy_j }, "Wh", 1 / 3600),
  shareAxis({
    name: "percentile",
    label: "Percentile",
    values: data.percentile.map((value) => value && value / 100),
  }),
].filter(({ values }) => values.some((value) => value != null));

/** @param {number} index */
function isClusterEfficiency(index) {
  return data.clusters.some((cluster) => cluster.efficiency_unit === data.efficiencies[index].label);
}

/** @param {number} job */
const efficiencyColumn = (job) => data.efficiencies[data.jobs[job][5]];

/** @param {number} job */
export function efficiencyText(job) {
  return flawOf(job) || quantity(efficiencyColumn(job).values[job], efficiencyColumn(job).label);
}

/** Efficiencies differ by powers of ten between clusters, which hides their spread within one. */
export const relativeAxis = axis(
  {
    name: "of_median",
    label: "Of its cluster's median",
    values: allJobs.map((job) => {
      const median = clusters.get(clusterOf(job))?.median_efficiency;
      return median && data.percentile[job] != null
        ? (efficiencyColumn(job).values[job] ?? 0) / median
        : null;
    }),
  },
  d3.scaleLog([1 / 4, 4], [0, 1]),
  [1 / 4, 1 / 2, 1, 2, 4],
  (ratio) => (ratio == null || Number.isNaN(ratio) ? NO_VALUE : `${Number(ratio.toPrecision(3))}×`),
);

/**
 * The key of a branch's group: "c3" for cluster 3, "b7" for another branch. A user's is "u" and their rank.
 * @param {number} index
 */
export function branchKey(index) {
  return data.branches[index].selected ? `c${data.branches[index].cluster}` : `b${index}`;
}

/** @param {number} index */
export function branchTitle(index) {
  const { selected, cluster } = data.branches[index];
  if (index === 0) return "All jobs";
  if (selected) return `Cluster ${cluster}`;
  if (cluster !== NOISE) return `Part of cluster ${cluster}`;
  const below = data.branches.slice(index, branchEnd(index)).filter((branch) => branch.selected);
  if (below.length === 0) return "Small clusters";
  const [first, last] = d3.extent(below, (branch) => branch.cluster);
  return first === last ? `Around cluster ${first}` : `Around clusters ${first} to ${last}`;
}

/** @param {number} index */
function branchEnd(index) {
  let end = index + 1;
  while (end < data.branches.length && data.branches[end].parent >= index) end++;
  return end;
}

/** @typedef {{ key: string, title: string, description: string, jobs: number[] }} Group */

/** @type {Map<string, Group | undefined>} */
const groups = new Map();

/**
 * @param {string} key
 * @returns {Group | undefined} undefined for a key that names nothing
 */
export function findGroup(key) {
  if (!groups.has(key)) groups.set(key, makeGroup(key));
  return groups.get(key);
}

/** @param {string} key */
function makeGroup(key) {
  const [, kind, digits] = /^([bcu])(-?\d+)$/.exec(key) ?? [];
  const index = Number(digits);
  /** @type {(title: string, description: string, holds: (job: number) => boolean) => Group} */
  const group = (title, description, holds) => ({ key, title, description, jobs: allJobs.filter(holds) });
  if (kind === "c" && index === NOISE)
    return group("In no cluster", "Too few jobs are like each of these", (job) => clusterOf(job) === NOISE);
  const cluster = kind === "c" && clusters.get(index);
  if (cluster) return group(`Cluster ${index}`, cluster.description, (job) => clusterOf(job) === index);
  if (kind === "u" && data.users[index]) {
    const { user } = data.users[index];
    return group(user || "unknown", "All jobs of this user", (job) => data.jobs[job][1] === user);
  }
  if (kind !== "b" || !data.branches[index]) return undefined;
  const end = branchEnd(index);
  const isBelow = (/** @type {number} */ job) => data.jobs[job][3] >= index && data.jobs[job][3] < end;
  return group(branchTitle(index), data.branches[index].description, isBelow);
}

/**
 * The labels of some jobs with their counts, the most frequent first.
 * @param {number[]} jobs
 * @param {(job: number) => string} labelOf
 */
export function countBy(jobs, labelOf) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const job of jobs) counts.set(labelOf(job), (counts.get(labelOf(job)) ?? 0) + 1);
  return d3.sort(counts, ([, count]) => -count);
}

/**
 * @param {Column} column
 * @param {number[]} jobs
 */
export function total(column, jobs) {
  return d3.sum(jobs, (job) => column[job]);
}
