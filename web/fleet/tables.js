// The rankings, and lists of jobs.
import { element, fill } from "shared/dom.js";
import { NO_VALUE, percent, quantity } from "shared/format.js";
import {
  NOISE,
  applicationOf,
  clusterOf,
  countBy,
  data,
  efficiencyText,
  energy,
  findGroup,
  nameOf,
  userOf,
} from "fleet/model.js";
import { visitColumn } from "fleet/view.js";

const FIRST_ROWS = 10;

/**
 * @template Row
 * @typedef {[heading: string, cell: (row: Row, index: number) => import("shared/dom.js").Child, style?: string]} Field
 */

/**
 * @template Row
 * @param {Row[]} rows
 * @param {Field<Row>[]} fields
 */
export function table(rows, fields) {
  const headings = fields.map(([heading, , style]) => element("th", { class: style, scope: "col" }, heading));
  const lines = rows.map((row, index) =>
    element("tr", {}, ...fields.map(([, cell, style]) => element("td", { class: style }, cell(row, index)))),
  );
  return element(
    "table",
    {},
    element("thead", {}, element("tr", {}, ...headings)),
    element("tbody", {}, ...lines),
  );
}

/** @type {Record<string, Field<number>>} */
export const JOB_FIELDS = {
  name: ["Job", nameOf],
  user: ["User", userOf],
  application: ["Application", applicationOf],
  cluster: ["Cluster", (job) => (clusterOf(job) === NOISE ? "none" : String(clusterOf(job))), "number"],
  efficiency: ["Efficiency", efficiencyText, "number"],
  energy: ["Energy", (job) => energy(data.energy_j[job]), "number"],
  saving: ["Saving", (job) => energy(data.saving_j[job]), "number"],
};

/**
 * The jobs with the highest values in a column, the highest first.
 * @param {number[]} jobs
 * @param {import("fleet/model.js").Column} column
 * @param {number} count
 */
export function leaders(jobs, column, count) {
  /** @type {number[]} */
  const best = [];
  const value = (/** @type {number} */ job) => column[job] ?? -1;
  for (const job of jobs) {
    if (best.length === count && value(job) <= value(best[count - 1])) continue;
    best.splice(best.filter((other) => value(other) >= value(job)).length, 0, job);
    best.length = Math.min(best.length, count);
  }
  return best;
}

/**
 * @param {string} key
 * @param {string} text
 */
export function columnLink(key, text) {
  return element(
    "button",
    { class: "link", type: "button", "data-key": key, click: () => visitColumn(key) },
    text,
  );
}

/**
 * @param {import("fleet/model.js").Sums[]} rows
 * @returns {Field<import("fleet/model.js").Sums>[]}
 */
function sumFields(rows) {
  const most = d3.max(rows, (sums) => sums.saving_j) || 1;
  const saving = (/** @type {import("fleet/model.js").Sums} */ sums) =>
    element(
      "div",
      { class: "meter", style: `--share: ${sums.saving_j / most}` },
      sums.ranked_count > 0 ? energy(sums.saving_j) : NO_VALUE,
    );
  return [
    ["Jobs ranked", (sums) => `${sums.ranked_count} of ${sums.job_count}`, "number"],
    ["Energy", (sums) => energy(sums.energy_j || null), "number"],
    ["Saving", saving, "number"],
    ["Share", (sums) => percent(sums.saving_j / sums.ranked_energy_j), "number"],
  ];
}

/**
 * @template {import("fleet/model.js").Sums} Row
 * @param {HTMLElement} container
 * @param {Row[]} rows
 * @param {Field<Row>[]} subject
 * @param {number} shown
 */
function drawRanking(container, rows, subject, shown = FIRST_ROWS) {
  const showMore = () => {
    drawRanking(container, rows, subject, shown * 10);
    /** @type {HTMLElement} */ (container.querySelectorAll("tbody .link")[shown]).focus();
  };
  fill(
    container,
    table(rows.slice(0, shown), [...subject, ...sumFields(rows)]),
    rows.length > shown &&
      element(
        "button",
        { class: "more screen-only", type: "button", click: showMore },
        `Show more of the ${rows.length}`,
      ),
  );
}

/** @param {import("fleet/model.js").Cluster} cluster */
function clusterCell({ cluster, description, implausible_count }) {
  const jobs = findGroup(`c${cluster}`)?.jobs ?? [];
  const leader = (/** @type {(job: number) => string} */ labelOf) => {
    const [[label, count]] = countBy(jobs, labelOf);
    return `${label} (${percent(count / jobs.length)})`;
  };
  return element(
    "div",
    {},
    columnLink(`c${cluster}`, `Cluster ${cluster}`),
    element("span", { class: "description muted" }, ` led by ${leader(userOf)}, ${leader(applicationOf)}`),
    element(
      "div",
      { class: "description" },
      `${description} `,
      2 * implausible_count > jobs.length &&
        element("span", { class: "badge warning" }, "mostly implausible"),
    ),
  );
}

/** @param {import("fleet/model.js").Cluster} cluster */
function medianCell({ median_efficiency, efficiency_unit }) {
  const unit = median_efficiency != null && element("div", { class: "description muted" }, efficiency_unit);
  return element("div", {}, quantity(median_efficiency), unit);
}

/**
 * @param {HTMLElement} forClusters
 * @param {HTMLElement} forUsers
 */
export function drawRankings(forClusters, forUsers) {
  drawRanking(forClusters, data.clusters, [
    ["Cluster", clusterCell],
    ["Median", medianCell, "number"],
  ]);
  drawRanking(
    forUsers,
    data.users,
    [["User", ({ user }, rank) => columnLink(`u${rank}`, user || "unknown")]],
    16,
  );
}
