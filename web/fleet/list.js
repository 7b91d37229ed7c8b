// The list of the jobs that pass the brushes: a page at a time, in the reader's order.
import { byId, element, fill } from "shared/dom.js";
import { percent } from "shared/format.js";
import { readUrl } from "shared/url.js";
import { downloadJobs } from "fleet/download.js";
import {
  allJobs,
  applicationOf,
  clusterOf,
  data,
  flawOf,
  qualityOf,
  unrankedOf,
  unrankedText,
  userOf,
} from "fleet/model.js";
import { JOB_FIELDS, table } from "fleet/tables.js";
import { changeView } from "fleet/view.js";

/** @import { Field } from "fleet/tables.js" */

const PAGE_JOBS = 100;
const USUAL_ORDER = "-saving";

/** @type {Record<string, [Field<number>, (job: number) => number | string | null]>} Each with what it sorts by. */
const COLUMNS = {
  // The jobs come by id.
  job: [JOB_FIELDS.name, (job) => job],
  user: [JOB_FIELDS.user, userOf],
  application: [JOB_FIELDS.application, applicationOf],
  cluster: [JOB_FIELDS.cluster, (job) => (clusterOf(job) < 0 ? null : clusterOf(job))],
  efficiency: [JOB_FIELDS.efficiency, (job) => data.efficiency[job]],
  percentile: [
    ["Percentile", (job) => percent((data.percentile[job] ?? NaN) / 100), "number wide-only"],
    (job) => data.percentile[job],
  ],
  energy: [[JOB_FIELDS.energy[0], JOB_FIELDS.energy[1], "number wide-only"], (job) => data.energy_j[job]],
  quality: [["Quality", qualityOf, "number wide-only"], (job) => qualityOf(job) || null],
  saving: [JOB_FIELDS.saving, (job) => data.saving[job]],
  unranked: [
    [
      "Not ranked",
      (job) => unrankedOf(job) && (flawOf(job) || unrankedText(unrankedOf(job))),
      "muted wide-only",
    ],
    (job) => unrankedOf(job) || null,
  ],
};

/** @param {string} order a column's name, after a minus if the highest come first */
const columnOf = (order) => order.replace(/^-/, "");

function chosenOrder() {
  const order = readUrl().get("sort") ?? "";
  return Object.hasOwn(COLUMNS, columnOf(order)) ? order : USUAL_ORDER;
}

/** The URL's order, in words, if there is no such column. */
export function lackingOrder() {
  const order = readUrl().get("sort");
  return order !== null && order !== chosenOrder() && `the column ${columnOf(order)}`;
}

/** @type {Map<string, number[]>} */
const orders = new Map();

/**
 * All jobs, sorted once for each order. Those without a value come last either way.
 * @param {string} order
 */
function sortedJobs(order) {
  const known = orders.get(order);
  if (known) return known;
  const values = allJobs.map(COLUMNS[columnOf(order)][1]);
  const texts = [...new Set(values.filter((value) => typeof value === "string"))];
  const ranks = new Map(
    texts.sort(new Intl.Collator("en", { numeric: true }).compare).map((text, rank) => [text, rank]),
  );
  const sign = order.startsWith("-") ? -1 : 1;
  const keys = Float64Array.from(values, (value) =>
    value === null ? Number.MAX_VALUE : sign * (typeof value === "string" ? (ranks.get(value) ?? 0) : value),
  );
  const sorted = [...allJobs].sort((a, b) => keys[a] - keys[b]);
  orders.set(order, sorted);
  return sorted;
}

/**
 * @param {string} name
 * @param {string} order
 * @returns {Field<number>}
 */
function sortableField(name, order) {
  const [heading, cell, style] = COLUMNS[name][0];
  const isChosen = columnOf(order) === name;
  const falls = isChosen ? order === name : Boolean(style?.includes("number"));
  const click = () => changeView({ sort: falls ? `-${name}` : name, page: null });
  const arrow = isChosen && (order === name ? "\u00a0↑" : "\u00a0↓");
  return [element("button", { type: "button", id: `sort-${name}`, click }, heading, arrow), cell, style];
}

export class JobList {
  constructor() {
    /** @type {number[]} */
    this.jobs = [];
    this.page = 1;
    byId("previous-jobs").addEventListener("click", () => changeView({ page: this.page - 1 }));
    byId("next-jobs").addEventListener("click", () => changeView({ page: this.page + 1 }));
    byId("download").addEventListener("click", () => downloadJobs(this.jobs));
  }

  /** @param {number[]} jobs in any order */
  show(jobs) {
    const order = chosenOrder();
    const isListed = new Uint8Array(allJobs.length);
    for (const job of jobs) isListed[job] = 1;
    this.jobs = sortedJobs(order).filter((job) => isListed[job]);
    const pages = Math.ceil(jobs.length / PAGE_JOBS);
    this.page = Math.max(1, Math.min(Math.floor(Number(readUrl().get("page"))) || 1, pages));
    const first = (this.page - 1) * PAGE_JOBS;
    const rows = this.jobs.slice(first, first + PAGE_JOBS);
    const [from, to, count] = [first + 1, first + rows.length, jobs.length].map((n) =>
      n.toLocaleString("en-US"),
    );
    byId("listed-jobs").textContent =
      rows.length > 0 ? `Jobs ${from} to ${to} of ${count}` : "No job passes.";
    byId("previous-jobs").toggleAttribute("disabled", this.page === 1);
    byId("next-jobs").toggleAttribute("disabled", this.page >= pages);
    fill(
      byId("plot-jobs"),
      table(
        rows,
        Object.keys(COLUMNS).map((name) => sortableField(name, order)),
      ),
    );
    byId(`sort-${columnOf(order)}`).parentElement?.setAttribute(
      "aria-sort",
      order.startsWith("-") ? "descending" : "ascending",
    );
  }
}
