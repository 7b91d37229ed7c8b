// The page's data, which replay/fleet/output/fleet_page.c writes.
import { pageData } from "shared/dom.js";
import { qualityBadge, wattHours } from "shared/energy.js";
import { duration, percent, quantity } from "shared/format.js";

/**
 * @typedef {(number | null)[]} Column
 * @typedef {{ job_count: number, ranked_count: number, implausible_count: number, energy_j: number,
 *   ranked_energy_j: number, saving_j: number, ranked_io_s: number, saving_s: number }} Sums
 * @typedef {Sums & { cluster: number, description: string, median_efficiency: number | null,
 *   efficiency_unit: string, energy_quality: string | null, unranked: string | null }} Cluster
 * @typedef {{ parent: number, cluster: number, size: number, death: number, selected: boolean,
 *   description: string }} Branch
 * @typedef {{ name: string, label: string, values: Column }} Named
 * @typedef {{ index: number, cluster: number, text: string[], differences: string[],
 *   nearest: { index: number, distance: number, text: string }[] }} MarkedJob
 * @typedef {object} Data
 * @property {string} title
 * @property {number | null} start_time
 * @property {number | null} end_time
 * @property {number} min_samples
 * @property {number} min_cluster_size
 * @property {string[]} feature_names
 * @property {string[]} dropped_features
 * @property {"energy" | "io"} ranked_by
 * @property {{ job_count: number, energy_j: number, code: string, text: string, selected: boolean }[]} left_out
 * @property {{ job_count: number, code: string, text: string }[]} unranked
 * @property {{ job_count: number, energy_j: number, energy_quality: string }[]} qualities
 * @property {Sums & { left_out_count: number, left_out_energy_j: number, all_energy_j: number,
 *   unmeasured_saving_j: number }} total
 * @property {Record<string, any>} [carbon] of the energy in all, with the keys of a summary
 * @property {string[]} unmarked
 * @property {Cluster[]} clusters by falling saving, as are the users
 * @property {(Sums & { user: string })[]} users
 * @property {MarkedJob[]} marked
 * @property {Branch[]} branches depth first
 * @property {[name: string, user: string, application: string, home: number, cluster: number,
 *   quality: string, unranked: string, flaw: string][]} jobs
 * @property {(Named & { unit: string, is_share: boolean })[]} features
 * @property {{ label: string, values: Column }[]} parts
 * @property {{ name: string, label: string }[]} measures
 * @property {string[]} [access_size_limits]
 * @property {Column[]} access_shares of each job: its reads by size and then its writes, or nothing
 * @property {Column} efficiency of the ranked jobs, by their cluster's measure
 * @property {Column} energy_j
 * @property {Column} percentile
 * @property {Column} saving in joules, or where the fleet is ranked by I/O in seconds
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
export const flawOf = (job) => data.jobs[job][7];
/** @param {number} job How well its energy is known, or "". */
export const qualityOf = (job) => data.jobs[job][5];
/** @param {number} job Why it has no rank, as a code, or "". */
export const unrankedOf = (job) => data.jobs[job][6];
/** @param {number} job The unit of its efficiency, or "". */
export const unitOf = (job) => (unrankedOf(job) ? "" : (clusters.get(clusterOf(job))?.efficiency_unit ?? ""));

/** @param {string | null} code */
export const unrankedText = (code) => data.unranked.find((reason) => reason.code === code)?.text ?? "";

export const byIo = data.ranked_by === "io";

/**
 * A badge of how well a sum is known: its one quality, or how much of it is not measured.
 * @param {Iterable<[string, number]>} parts qualities, each once, with their joules
 */
export function sumBadge(parts) {
  const joules = new Map([...parts].filter(([, part]) => part > 0));
  if (joules.size < 2) return qualityBadge([...joules.keys()][0]);
  const share = percent(1 - (joules.get("measured") ?? 0) / d3.sum(joules.values()));
  return qualityBadge("mixed", `${share === "0%" ? "under 0.1%" : share} not measured`);
}

/** @param {number | null | undefined} value Its figure as the terminal has it, for where the unit stands apart. */
export const efficiencyFigure = (value) => quantity(value, " ");

/** @type {(saving: number | null) => string} */
export const savingText = byIo ? duration : wattHours;

/** @param {Sums} sums What the ranked jobs used and would save, in the unit of savings. Null without any. */
export function savingOf(sums) {
  if (sums.ranked_count === 0) return { used: null, saving: null, share: null };
  const [used, saving] = byIo ? [sums.ranked_io_s, sums.saving_s] : [sums.ranked_energy_j, sums.saving_j];
  return { used, saving, share: saving / used };
}

/** @type {WeakMap<number[], Map<unknown, any>>} */
const remembered = new WeakMap();

/**
 * Every change of view redraws all columns, so what takes a look at each of a group's jobs is kept.
 * @template Result
 * @param {number[]} jobs never changed afterwards
 * @param {unknown} subject what the result is of, besides the jobs
 * @param {() => Result} compute
 * @returns {Result}
 */
export function remember(jobs, subject, compute) {
  const results = remembered.get(jobs) ?? new Map();
  if (!results.has(subject)) remembered.set(jobs, results.set(subject, compute()));
  return results.get(subject);
}

/**
 * The labels of some jobs with their counts, the most frequent first.
 * @param {number[]} jobs
 * @param {(job: number) => string} labelOf
 * @returns {readonly [string, number][]}
 */
export function countBy(jobs, labelOf) {
  return remember(jobs, labelOf, () => {
    /** @type {Map<string, number>} */
    const counts = new Map();
    for (const label of jobs.map(labelOf)) counts.set(label, (counts.get(label) ?? 0) + 1);
    return d3.sort(counts, ([, count]) => -count);
  });
}

/**
 * Null if none of the jobs has a value.
 * @param {Column} column
 * @param {number[]} jobs
 */
export function total(column, jobs) {
  return remember(jobs, column, () => {
    let sum = null;
    for (const job of jobs) if (column[job] != null) sum = (sum ?? 0) + column[job];
    return sum;
  });
}
