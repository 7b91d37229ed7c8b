// The rankings, and lists of jobs.
import { element, fill } from "shared/dom.js";
import { qualityBadge, wattHours } from "shared/energy.js";
import { percent, quantity } from "shared/format.js";
import { findGroup, userKey } from "fleet/groups.js";
import {
  NOISE,
  applicationOf,
  byIo,
  clusterOf,
  countBy,
  data,
  efficiencyFigure,
  nameOf,
  savingOf,
  savingText,
  unitOf,
  unrankedText,
  userOf,
} from "fleet/model.js";
import { changeView, shownRows, visitColumn } from "fleet/view.js";

/**
 * @import { Child } from "shared/dom.js"
 * @import { Cluster, Sums } from "fleet/model.js"
 */

const FIRST_ROWS = { clusters: 10, users: 16 };

/**
 * @template Row
 * @typedef {[heading: Child, cell: (row: Row, index: number) => Child, style?: string]} Field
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
  user: ["User", userOf, "free-text"],
  application: ["Application", applicationOf, "free-text wide-only"],
  cluster: [
    "Cluster",
    (job) => (clusterOf(job) === NOISE ? "none" : String(clusterOf(job))),
    "number wide-only",
  ],
  efficiency: ["Efficiency", (job) => quantity(data.efficiency[job], unitOf(job)), "number"],
  energy: ["Energy", (job) => wattHours(data.energy_j[job]), "number"],
  saving: ["Saving", (job) => savingText(data.saving[job]), "number"],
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
    {
      class: "link",
      type: "button",
      "data-key": key,
      "data-focus": `link ${key}`,
      click: () => visitColumn(key),
    },
    text,
  );
}

/**
 * @param {Sums[]} rows
 * @returns {Field<Sums>[]}
 */
function sumFields(rows) {
  const most = d3.max(rows, (sums) => savingOf(sums).saving) || 1;
  const meter = (/** @type {Sums} */ sums) => {
    const { saving } = savingOf(sums);
    const style = saving ? `--share: ${saving / most}` : null;
    return element("div", { class: "meter", style }, savingText(saving));
  };
  if (data.total.ranked_count === 0)
    return [
      ["Jobs", (sums) => sums.job_count.toLocaleString("en-US"), "number"],
      ["Energy", (sums) => wattHours(sums.energy_j || null), "number"],
    ];
  return [
    ["Jobs ranked", (sums) => `${sums.ranked_count} of ${sums.job_count}`, "number wide-only"],
    byIo
      ? ["I/O time", (sums) => savingText(savingOf(sums).used), "number used"]
      : ["Energy", (sums) => wattHours(sums.energy_j || null), "number used"],
    ["Saving", meter, "number"],
    ["Share", (sums) => percent(savingOf(sums).share), "number wide-only"],
  ];
}

/**
 * @template {Sums} Row
 * @param {HTMLElement} container
 * @param {"clusters" | "users"} name
 * @param {Row[]} rows
 * @param {Field<Row>[]} subject
 * @param {number} shown
 */
function drawRanking(container, name, rows, subject, shown) {
  if (container.dataset.shown === String(shown)) return;
  container.dataset.shown = String(shown);
  const showMore = () => {
    changeView({ [name]: shown * 10 });
    /** @type {HTMLElement} */ (container.querySelectorAll("tbody .link")[shown]).focus();
  };
  const more = { class: "more", type: "button", click: showMore };
  fill(
    container,
    rows.length > 0
      ? table(rows.slice(0, shown), [...subject, ...sumFields(rows)])
      : element("p", { class: "muted more" }, "There are no clusters."),
    rows.length > shown &&
      element(
        "button",
        more,
        `${shown} of ${rows.length}`,
        element("span", { class: "screen-only" }, ": show more"),
      ),
  );
}

/** @param {Cluster} cluster */
function clusterCell({ cluster, description, unranked, energy_quality }) {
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
      energy_quality !== "measured" && qualityBadge(energy_quality, `${energy_quality} energy`),
      unranked && element("div", { class: "muted" }, `Not ranked: jobs ${unrankedText(unranked)}`),
    ),
  );
}

/** @param {Cluster} cluster */
function medianCell({ median_efficiency, efficiency_unit }) {
  const unit = median_efficiency != null && element("div", { class: "description muted" }, efficiency_unit);
  return element("div", {}, efficiencyFigure(median_efficiency), unit);
}

/**
 * @param {HTMLElement} forClusters
 * @param {HTMLElement} forUsers
 * @param {boolean} printing paper gets all the clusters
 */
export function drawRankings(forClusters, forUsers, printing) {
  /** @type {Field<Cluster>[]} */
  const subject = [["Cluster", clusterCell, "free-text"]];
  if (data.total.ranked_count > 0) subject.push(["Median", medianCell, "number wide-only"]);
  drawRanking(
    forClusters,
    "clusters",
    data.clusters,
    subject,
    printing ? Infinity : (shownRows("clusters") ?? FIRST_ROWS.clusters),
  );
  drawRanking(
    forUsers,
    "users",
    data.users,
    [["User", ({ user }) => columnLink(userKey(user), user || "unknown"), "free-text"]],
    shownRows("users") ?? FIRST_ROWS.users,
  );
}
