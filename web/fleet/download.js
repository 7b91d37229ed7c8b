// Jobs as a CSV file, with all their digits.
import { element } from "shared/dom.js";
import {
  applicationOf,
  byIo,
  clusterOf,
  data,
  nameOf,
  qualityOf,
  unitOf,
  unrankedOf,
  userOf,
} from "fleet/model.js";

/** @type {[string, (job: number) => string | number | null][]} */
const COLUMNS = [
  ["job_id", (job) => nameOf(job).split(".")[0]],
  ["step_id", (job) => nameOf(job).split(".")[1]],
  ["user", userOf],
  ["job_name", applicationOf],
  ["cluster", clusterOf],
  ["energy_j", (job) => data.energy_j[job]],
  ["energy_quality", qualityOf],
  ["efficiency", (job) => data.efficiency[job]],
  ["efficiency_unit", unitOf],
  ["percentile", (job) => data.percentile[job]],
  [byIo ? "saving_s" : "saving_j", (job) => data.saving[job]],
  ["unranked", unrankedOf],
  ...data.features.map(
    ({ name, unit, values }) =>
      /** @type {(typeof COLUMNS)[0]} */ ([unit ? `${name} (${unit})` : name, (job) => values[job]]),
  ),
];

/** @param {string | number | null} value An apostrophe keeps a spreadsheet from running text as a formula. */
function cell(value) {
  if (typeof value !== "string") return value ?? "";
  const text = /^\s*[=+\-@]/.test(value) ? `'${value}` : value;
  return /[",;\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** @param {number[]} jobs */
export function downloadJobs(jobs) {
  const rows = [
    COLUMNS.map(([name]) => name),
    ...jobs.map((job) => COLUMNS.map(([, valueOf]) => valueOf(job))),
  ];
  const lines = rows.map((row) => `${row.map(cell).join(",")}\n`);
  const href = URL.createObjectURL(new Blob([lines.join("")], { type: "text/csv" }));
  element("a", { href, download: "earviz-fleet-jobs.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}
