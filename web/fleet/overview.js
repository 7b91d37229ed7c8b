// The parts of the page that never change: headline figures, notices, marked jobs and the method.
import { byId, element, fill, tile } from "shared/dom.js";
import { QUALITY_MEANINGS, carbonTiles, wattHours } from "shared/energy.js";
import { counted, date, fixed, percent, quantity } from "shared/format.js";
import {
  NOISE,
  allJobs,
  byIo,
  clusterOf,
  countBy,
  data,
  flawOf,
  savingOf,
  savingText,
  sumBadge,
  total,
} from "fleet/model.js";
import { JOB_FIELDS, columnLink, table } from "fleet/tables.js";

const SAVINGS = byIo
  ? {
      heading: "Where I/O time could be saved",
      lead: "A saving is the time that the jobs below their cluster's median I/O rate would not have spent, had they moved the same bytes at that median.",
      measure:
        "Darshan's POSIX rate: a job's bytes over its slowest process's I/O time. Jobs that move little have no rank.",
      used: "I/O time",
    }
  : {
      heading: "Where energy could be saved",
      lead: "A saving is what the jobs below their cluster's median efficiency would not have used, had they done the same work at that median.",
      measure:
        "GFLOPS per watt where most of a cluster does arithmetic. Where its GPUs work but count no operations, it is " +
        "busy GPUs per kilowatt: the number of GPUs times their use, over the job's power. Other clusters are not " +
        "ranked. Only energies of like quality are compared, shares only with shares, and shared nodes never.",
      used: "energy",
    };

function drawTiles() {
  const { job_count, ranked_count, all_energy_j, left_out_count, left_out_energy_j } = data.total;
  const noise = allJobs.filter((job) => clusterOf(job) === NOISE);
  const noise_j = total(data.energy_j, noise);
  const unclustered = `${counted(noise.length, "job")}${noise_j ? ` (${wattHours(noise_j)})` : ""} in none`;
  const badge = () => sumBadge(data.qualities.map((row) => [row.energy_quality, row.energy_j]));
  const { pue, facility_energy_j } = data.carbon ?? {};
  const { saving, share } = savingOf(data.total);
  const { unmeasured_saving_j } = data.total;
  const doubt =
    unmeasured_saving_j > 0
      ? `; ${wattHours(unmeasured_saving_j)} of it from energies that are not measured`
      : "";
  const leftOut = `, with ${wattHours(left_out_energy_j)} of ${counted(left_out_count, "job")} left out`;
  fill(
    byId("tiles"),
    tile("Jobs", job_count.toLocaleString("en-US"), `of ${counted(data.users.length, "user")}`),
    tile("Clusters", String(data.clusters.length), noise.length > 0 && columnLink(`c${NOISE}`, unclustered)),
    all_energy_j > 0
      ? tile(
          "Energy",
          wattHours(all_energy_j),
          `${quantity(all_energy_j, "J")} in all${left_out_energy_j > 0 ? leftOut : ""}${pue ? `; ${wattHours(facility_energy_j)} at a PUE of ${pue}` : ""}`,
          badge(),
        )
      : tile("Energy", wattHours(null), "not recorded"),
    ...carbonTiles(data.carbon ?? {}, badge),
    tile(
      "Saving at the medians",
      savingText(saving),
      ranked_count > 0
        ? `${percent(share)} of the ${SAVINGS.used} of ${counted(ranked_count, "ranked job")}${doubt}`
        : "no job is ranked",
    ),
  );
}

/**
 * @param {string} id
 * @param {string} heading
 * @param {{ text: string, job_count: number, energy_j?: number }[]} rows
 */
function tallyCard(id, heading, rows) {
  /** @type {import("fleet/tables.js").Field<(typeof rows)[0]>[]} */
  const fields = [
    [heading, ({ text }) => text],
    ["Jobs", ({ job_count }) => job_count.toLocaleString("en-US"), "number"],
  ];
  if (rows.some(({ energy_j }) => energy_j))
    fields.push(["Energy", ({ energy_j }) => wattHours(energy_j || null), "number"]);
  return (
    rows.length > 0 && element("section", { id, class: "card", "aria-label": heading }, table(rows, fields))
  );
}

function drawTallies() {
  const qualities = data.qualities.map((row) => ({
    ...row,
    text: `${row.energy_quality}: ${QUALITY_MEANINGS[row.energy_quality]}`,
  }));
  fill(
    byId("tallies"),
    tallyCard(
      "left-out",
      "Left out",
      data.left_out.filter(({ selected }) => selected),
    ),
    tallyCard("qualities", "Quality of the energy", qualities),
    tallyCard("unranked", "Not ranked", data.unranked),
  );
}

function drawNotices() {
  const flawed = allJobs.filter(flawOf);
  const flaws = countBy(flawed, flawOf).map(([flaw, count]) =>
    count === flawed.length ? flaw : `${flaw} in ${count}`,
  );
  const far = data.unranked.find(({ code }) => code === "other-power");
  const notices = [
    flawed.length > 0 &&
      `The source has values that no node can reach in ${counted(flawed.length, "job")} (${flaws.join(", ")}). ` +
        `No energy includes such a value${byIo ? "" : ", and these jobs are grouped but not ranked"}.`,
    far &&
      `${counted(far.job_count, "job")} ran at a node power far from their cluster's. They are not ranked, but their ` +
        "energy counts. If no node here draws so much, lower findings.sensor.highest in the configuration.",
    ...data.unmarked.map((text) => `Not marked: ${text}.`),
    data.clusters.length === 0 &&
      `The jobs do not part into groups of ${data.min_cluster_size} or more, so none is ranked.`,
  ];
  fill(byId("notices"), ...notices.map((text) => text && element("p", { class: "notice" }, text)));
}

/** @param {import("fleet/model.js").MarkedJob} job */
function markedJobCard({ index, text, differences, nearest }) {
  const { name, user, application } = JOB_FIELDS;
  /** @type {import("fleet/tables.js").Field<number>} */
  const efficiency = ["Efficiency", (_, place) => nearest[place].text, "number"];
  /** @type {import("fleet/tables.js").Field<number>} */
  const distance = ["Distance", (_, place) => fixed(nearest[place].distance, 3), "number wide-only"];
  return element(
    "section",
    { class: "card mark", "data-index": index },
    element(
      "div",
      {},
      element("h3", {}, `★ ${text[0]}`),
      ...text.slice(1).map((sentence) => element("p", {}, sentence)),
      element("ul", {}, ...differences.map((difference) => element("li", {}, difference))),
    ),
    element(
      "div",
      { class: "scrolls" },
      element("h3", {}, "Its nearest jobs"),
      table(
        nearest.map((job) => job.index),
        [name, user, application, distance, efficiency],
      ),
    ),
  );
}

function drawMethod() {
  const used = data.features
    .filter(({ name }) => data.feature_names.includes(name))
    .map(({ label }) => label);
  const leftOut = data.left_out.map(({ job_count, text }) => `${job_count} ${text}`);
  const entries = {
    Jobs: `Each job step counts as one job. Left out: ${leftOut.join("; ") || "none"}.`,
    Features:
      `${used.join(", ")}. Shares count as fractions and amounts as log10(1 + x); energy and efficiency do not count.` +
      (data.dropped_features.length > 0 ? ` The source lacks ${data.dropped_features.join(", ")}.` : ""),
    Clusters: `HDBSCAN with Manhattan distance, min_samples ${data.min_samples} and min_cluster_size ${data.min_cluster_size}.`,
    Efficiency: SAVINGS.measure,
    Saving:
      `A job's ${SAVINGS.used} × (1 − its efficiency / its cluster's median), or 0 from the median up. ` +
      `Share is the saving over the ${SAVINGS.used} of the ranked jobs.`,
    Columns:
      "A dot is a job, the line the median and the box the middle half. Each row has one scale for all columns. " +
      "Of its cluster's median is a ranked job's efficiency over that median; what lies beyond the scale stands at its end.",
  };
  const items = Object.entries(entries).flatMap(([term, text]) => [
    element("dt", {}, term),
    element("dd", {}, text),
  ]);
  fill(byId("method"), ...items);
}

export function drawOverview() {
  byId("title").textContent = data.title;
  if (data.start_time != null && data.end_time != null)
    byId("subtitle").textContent = `${date(data.start_time)} to ${date(data.end_time)}`;
  drawTiles();
  drawTallies();
  drawNotices();
  fill(byId("marks"), ...data.marked.map(markedJobCard));
  const isRanked = data.total.ranked_count > 0;
  byId("savings-heading").textContent = isRanked ? SAVINGS.heading : "Clusters and users";
  byId("savings-lead").textContent = isRanked
    ? `${SAVINGS.lead} It says where to look; it is no promise.`
    : "No job could be ranked, so these stand in the order of their energy.";
  drawMethod();
}
