// The parts of the page that never change: headline figures, notices, marked jobs and the method.
import { byId, element, fill, tile } from "shared/dom.js";
import { counted, date, percent } from "shared/format.js";
import { NOISE, allJobs, clusterOf, countBy, data, energy, flawOf, total } from "fleet/model.js";
import { JOB_FIELDS, columnLink, drawRankings, table } from "fleet/tables.js";

function drawTiles() {
  const { job_count, ranked_count, energy_j, ranked_energy_j, saving_j } = data.total;
  const noise = allJobs.filter((job) => clusterOf(job) === NOISE);
  const metered = data.energy_j.filter((joules) => joules != null).length;
  const clusters = tile("Clusters", String(data.clusters.length), " ");
  const unclustered = `${counted(noise.length, "job")} (${energy(total(data.energy_j, noise))}) in none`;
  if (noise.length > 0) clusters.lastElementChild?.append(columnLink(`c${NOISE}`, unclustered));
  const share = `${percent(saving_j / ranked_energy_j)} of what the ${counted(ranked_count, "ranked job")} used`;
  fill(
    byId("tiles"),
    tile("Jobs", job_count.toLocaleString("en-US"), `of ${counted(data.users.length, "user")}`),
    clusters,
    tile("Energy", energy(energy_j || null), `of the ${counted(metered, "job")} with a plausible figure`),
    tile(
      "Saving at the medians",
      energy(ranked_count > 0 ? saving_j : null),
      ranked_count > 0 ? share : "no job is ranked",
    ),
  );
}

function drawNotices() {
  const flawed = allJobs.filter(flawOf);
  const flaws = countBy(flawed, flawOf).map(([flaw, count]) => `${flaw} in ${count}`);
  const notices = [
    flawed.length > 0 &&
      `The source has values that no node can reach in ${counted(flawed.length, "job")} (${flaws.join(", ")}). ` +
        "These jobs are grouped as they are, but count in no energy and no ranking. " +
        "Check how they were measured, or set fleet.max_plausible for your hardware.",
    data.clusters.length === 0 &&
      `The jobs do not part into groups of ${data.min_cluster_size} or more, so none is ranked.`,
  ];
  fill(byId("notices"), ...notices.map((text) => text && element("p", { class: "notice" }, text)));
}

/** @param {import("fleet/model.js").MarkedJob} job */
function markedJobCard({ index, text, differences, nearest }) {
  const { name, user, application, efficiency } = JOB_FIELDS;
  /** @type {import("fleet/tables.js").Field<number>} */
  const distance = ["Distance", (_, place) => nearest[place].distance.toFixed(3), "number"];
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
    Efficiency:
      "GFLOPS per watt. In a cluster whose GPUs work but count no operations, it is busy GPUs per kilowatt: " +
      "the number of GPUs times their use, over the job's power.",
    Saving:
      "A job's energy × (1 − its efficiency / its cluster's median), or 0 from the median up. " +
      "Share is the saving over the energy of the ranked jobs. Jobs in no cluster have no rank.",
    Columns:
      "A dot is a job, the line the median and the box the middle half. Each row has one scale for all columns. " +
      "Of its cluster's median is a ranked job's efficiency over that median; what lies beyond the scale stands at its end.",
  };
  const items = Object.entries(entries).flatMap(([term, text]) => [
    element("dt", {}, term),
    element("dd", {}, text),
  ]);
  fill(byId("method"), element("dl", {}, ...items));
}

export function drawOverview() {
  byId("title").textContent = data.title;
  if (data.start_time != null && data.end_time != null)
    byId("subtitle").textContent = `${date(data.start_time)} to ${date(data.end_time)}`;
  drawTiles();
  drawNotices();
  fill(byId("marks"), ...data.marked.map(markedJobCard));
  drawRankings(byId("cluster-ranking"), byId("user-ranking"));
  drawMethod();
}
