// The running and recent jobs of a server that follows many.
import { Connection, pageAddress, pause, timeOfDay } from "shared/connection.js";
import { byId, fill, tile } from "shared/dom.js";
import { keepFocus } from "shared/focus.js";
import { counted } from "shared/format.js";
import { setNotice } from "shared/notices.js";
import { installTheme } from "shared/theme.js";
import { onUrlChange, readUrl, sayLacking, writeUrl } from "shared/url.js";
import { JobTable } from "site/table.js";

/** @import { List, Row } from "shared/live.js" */

const POLL_MS = 2000;

/** @type {List | null} */
let list = null;
const connection = new Connection(draw);
const search = /** @type {HTMLInputElement} */ (byId("find"));

/** @param {import("site/table.js").Sorting} sorting */
function sortBy({ key, descending }) {
  writeUrl({ sort: `${descending ? "-" : ""}${key}` });
  draw();
}

const tables = {
  running: new JobTable(byId("running"), true, sortBy),
  recent: new JobTable(byId("recent"), false, sortBy),
};

/**
 * @param {Row} job
 * @param {string[]} words
 */
function matches(job, words) {
  const text = [job.id, job.name, job.user, ...(job.findings ?? [])].join(" ").toLowerCase();
  return words.every((word) => text.includes(word));
}

/**
 * No power is summed over jobs, since a figure may take in neighbours that the list does not have.
 * @param {Row[]} running
 */
function drawTiles(running) {
  /** @type {[string, number, string?][]} */
  const counts = [
    ["Running jobs", running.length],
    ["Their nodes", running.reduce((sum, job) => sum + job.nodes, 0), "counted for each job"],
    ["With findings", running.filter((job) => job.finding_count).length],
    ["With quiet nodes", running.filter((job) => job.quiet).length],
  ];
  fill(
    byId("tiles"),
    ...counts.map(([name, count, note]) => tile(name, count.toLocaleString("en-US"), note)),
  );
}

/**
 * @param {List} shown
 * @param {string} sought
 */
function drawTables({ jobs, now, unread }, sought) {
  const sort = readUrl().get("sort");
  const sorting = sort ? { key: sort.replace(/^-/, ""), descending: sort.startsWith("-") } : null;
  sayLacking([
    sorting && !tables.recent.columns.some(({ key }) => key === sorting.key) && `column ${sorting.key}`,
  ]);
  const words = sought.toLowerCase().split(/\s+/);
  for (const [name, table] of Object.entries(tables)) {
    const all = jobs.filter(({ state }) => (state === "running") === (name === "running"));
    const found = all.filter((job) => matches(job, words));
    const none = all.length > 0 ? "None matches." : unread > 0 ? "Reading…" : "None.";
    byId(`${name}-count`).textContent = `${sought ? `${found.length} of ` : ""}${counted(all.length, "job")}`;
    table.draw(found, now, sorting, none);
  }
}

function draw() {
  const badge = connection.badge();
  if (byId("status").textContent !== (badge?.textContent ?? "")) fill(byId("status"), badge);
  if (!list) return;
  const shown = list;
  const sought = (readUrl().get("find") ?? "").trim();
  byId("byline").textContent = [
    `Timelines of ${counted(list.job_count, "job")}`,
    list.unread > 0 && `reading ${list.unread} more`,
    sought && `matching “${sought}”`,
    `as of ${timeOfDay(list.now)}`,
  ]
    .filter(Boolean)
    .join(" · ");
  const link = byId("unlisted");
  link.hidden = !/^\d+$/.test(sought) || list.jobs.some(({ id }) => id === sought);
  link.setAttribute("href", pageAddress(sought));
  link.textContent = `Open job ${sought}`;
  drawTiles(list.jobs.filter(({ state }) => state === "running"));
  keepFocus(() => drawTables(shown, sought));
  const { failures } = list;
  setNotice(
    "failures",
    failures.length > 0 && `${counted(failures.length, "job")} left out: ${failures[0]}`,
    {
      closable: true,
    },
  );
}

function followUrl() {
  search.value = readUrl().get("find") ?? "";
  draw();
}

async function follow() {
  for (;;) {
    list = (await connection.poll("jobs")) ?? list;
    draw();
    await pause(list?.unread ? POLL_MS / 4 : POLL_MS);
  }
}

byId("title").textContent = document.title;
installTheme(byId("theme"), () => {});
search.addEventListener("input", () => {
  writeUrl({ find: search.value || null }, { gesture: "find" });
  draw();
});
onUrlChange(followUrl);
followUrl();
follow();
