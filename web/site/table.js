// A table of jobs. Its rows stay from one drawing to the next, so that a click or the focus survives new data.
import { pageAddress, stateBadge } from "shared/connection.js";
import { element, fill } from "shared/dom.js";
import { counted, duration, NO_VALUE, quantity } from "shared/format.js";

/** @import { Child } from "shared/dom.js" */
/** @import { Row } from "shared/live.js" */

/**
 * @typedef {object} Column
 * @property {string} key
 * @property {string} heading
 * @property {string} classes
 * @property {(job: Row) => string | number} order
 * @property {(job: Row, now: number) => Child[]} cell
 */

/** @typedef {{ key: string, descending: boolean }} Sorting */

/**
 * @param {number | null | undefined} value
 * @param {string} unit
 * @param {string | undefined} quality
 * @param {string} [method]
 */
function figure(value, unit, quality, method) {
  const isDoubted = value != null && quality !== "measured";
  return [quantity(value, unit), isDoubted && element("span", { class: "quality", title: method }, quality)];
}

const WITHOUT_FINDINGS = { fully: "none", partly: "none, judged in part", not: "not judged" };

/** @param {Row} job */
const findingsOf = (job) => [job.problem && "Warning", ...(job.findings ?? [])].filter(Boolean);

/**
 * What a narrow screen has no columns for.
 * @param {Row} job
 */
function details(job) {
  return element(
    "span",
    { class: "narrow-only muted" },
    [job.user, counted(job.nodes, "node"), ...findingsOf(job)].filter(Boolean).join(" · "),
    " ",
    (job.quiet > 0 || !["running", "finished"].includes(job.state)) && stateBadge(job),
  );
}

/** @param {boolean} running */
function columnsFor(running) {
  const power = (/** @type {Row} */ job) => (running ? job.power_w : job.power_mean_w);
  /** @type {Column[]} */
  const columns = [
    {
      key: "job",
      heading: "Job",
      classes: "free-text",
      order: (job) => Number(job.id),
      cell: (job) => [
        element("a", { href: pageAddress(job.id), "data-focus": job.id }, job.id),
        ` ${job.name}`,
        details(job),
      ],
    },
    {
      key: "user",
      heading: "User",
      classes: "free-text wide-only",
      order: (job) => job.user,
      cell: (job) => [job.user || NO_VALUE],
    },
    {
      key: "state",
      heading: "State",
      classes: "wide-only",
      order: (job) => `${job.state} ${job.quiet}`,
      cell: (job) => [stateBadge(job)],
    },
    {
      key: "nodes",
      heading: "Nodes",
      classes: "number wide-only",
      order: (job) => job.nodes,
      cell: (job) => [job.nodes.toLocaleString("en-US")],
    },
    {
      key: "time",
      heading: "Run time",
      classes: "number wide-only",
      order: (job) => job.duration_s,
      cell: (job) => [duration(job.duration_s)],
    },
    {
      key: "last",
      heading: "Last record",
      classes: "number wide-only",
      order: (job) => job.newest,
      cell: (job, now) => [`${duration(60 * Math.max(1, Math.round((now - job.newest) / 60000)))} ago`],
    },
    {
      key: "power",
      heading: running ? "Power now" : "Mean power",
      classes: "number",
      order: (job) => power(job) ?? -1,
      cell: (job) => figure(power(job), "W", running ? job.power_quality : job.energy_quality),
    },
    {
      key: "energy",
      heading: "Energy",
      classes: "number",
      order: (job) => job.energy_j ?? -1,
      cell: (job) => figure(job.energy_j, "J", job.energy_quality, job.energy_method),
    },
    {
      key: "findings",
      heading: "Findings",
      classes: "free-text wide-only",
      order: (job) => job.finding_count ?? -1,
      cell: (job) => [
        findingsOf(job).join(", ") ||
          element("span", { class: "muted" }, job.judged ? WITHOUT_FINDINGS[job.judged] : "not yet known"),
      ],
    },
  ];
  return columns.filter(({ key }) => !running || key !== "last");
}

/**
 * @param {Element} parent
 * @param {Child[]} children
 */
function fillIfChanged(parent, children) {
  const wanted = element("div", {}, ...children);
  if (wanted.innerHTML !== parent.innerHTML) fill(parent, ...wanted.childNodes);
}

export class JobTable {
  /** @type {Map<string, HTMLTableRowElement>} */
  #rows = new Map();

  /**
   * @param {HTMLElement} card
   * @param {boolean} running
   * @param {(sorting: Sorting) => void} onSort
   */
  constructor(card, running, onSort) {
    this.columns = columnsFor(running);
    this.usualKey = running ? "job" : "last";
    this.headings = this.columns.map(({ key, heading, classes }) => {
      const cell = element("th", { class: classes, scope: "col", "data-column": key });
      const sort = () => {
        const now = cell.getAttribute("aria-sort");
        onSort({ key, descending: now ? now === "ascending" : key !== "user" });
      };
      fill(cell, element("button", { type: "button", click: sort }, heading));
      return cell;
    });
    this.body = element("tbody");
    this.table = element("table", {}, element("thead", {}, element("tr", {}, ...this.headings)), this.body);
    this.empty = element("p", { class: "muted" });
    fill(card, this.table, this.empty);
  }

  /** @param {Row} job */
  #rowOf(job) {
    const cells = () =>
      this.columns.map(({ key, classes }) => element("td", { class: classes, "data-column": key }));
    return this.#rows.get(job.id) ?? element("tr", { "data-job": job.id }, ...cells());
  }

  /**
   * @param {Row[]} jobs
   * @param {number} now
   * @param {Sorting | null} chosen
   * @param {string} emptyText
   */
  draw(jobs, now, chosen, emptyText) {
    const known = chosen && this.columns.some(({ key }) => key === chosen.key);
    const { key, descending } = known ? chosen : { key: this.usualKey, descending: true };
    const at = this.columns.findIndex((column) => column.key === key);
    const { order } = this.columns[at];
    const sorted = [...jobs].sort(
      (a, b) => (Number(order(a) > order(b)) - Number(order(a) < order(b))) * (descending ? -1 : 1),
    );
    for (const heading of this.headings) heading.removeAttribute("aria-sort");
    this.headings[at].setAttribute("aria-sort", descending ? "descending" : "ascending");
    this.#rows = new Map(sorted.map((job) => [job.id, this.#rowOf(job)]));
    const rows = [...this.#rows.values()];
    sorted.forEach((job, i) =>
      this.columns.forEach(({ cell }, column) => fillIfChanged(rows[i].cells[column], cell(job, now))),
    );
    if (rows.length !== this.body.rows.length || rows.some((row, i) => row !== this.body.rows[i]))
      fill(this.body, ...rows);
    this.table.hidden = jobs.length === 0;
    this.empty.hidden = jobs.length > 0;
    this.empty.textContent = emptyText;
  }
}
