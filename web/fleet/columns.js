// A column for each open group. All share their scales and colours, so that they can be read across.
import { element, fill, swatch } from "shared/dom.js";
import { wattHours } from "shared/energy.js";
import { counted, percent } from "shared/format.js";
import { token } from "shared/theme.js";
import { accessSizes } from "fleet/access.js";
import { amountAxes, efficiencyAxes, ratioAxes, relativeAxis } from "fleet/axes.js";
import {
  applicationOf,
  byIo,
  countBy,
  data,
  flawOf,
  qualityOf,
  remember,
  savingText,
  sumBadge,
  total,
  userOf,
} from "fleet/model.js";
import { JOB_FIELDS, leaders, table } from "fleet/tables.js";
import { listJobs, openPlot, toggleColumn } from "fleet/view.js";

/**
 * @typedef {import("fleet/groups.js").Group} Group
 * @typedef {import("fleet/axes.js").Axis} Axis
 * @typedef {import("fleet/colours.js").Colours} Colours
 */

const STRIP = { width: 316, pad: 4, height: 18, tall: 48, mostDots: 1500 };
const MOST_BARS = 4;
const MOST_JOBS = 5;

/**
 * The jobs that have a value, and their quartiles.
 * @param {Axis} axis
 * @param {number[]} all
 */
function spreadOf(axis, all) {
  return remember(all, axis, () => {
    const jobs = all.filter((job) => axis.values[job] != null);
    const sorted = [...new Float64Array(jobs.map((job) => axis.values[job] ?? 0)).sort()];
    return { jobs, quartiles: [0.25, 0.5, 0.75].map((share) => d3.quantileSorted(sorted, share) ?? NaN) };
  });
}

/**
 * @param {number[]} jobs
 * @param {"user" | "application"} kind
 * @param {Colours} colours
 */
function bars(jobs, kind, colours) {
  const counts = [...countBy(jobs, kind === "user" ? userOf : applicationOf)];
  const rest = counts.splice(counts.length > MOST_BARS + 1 ? MOST_BARS : counts.length);
  /** @type {(label: string, count: number, colour: string) => HTMLElement} */
  const bar = (label, count, colour) =>
    element(
      "div",
      { class: "bar" },
      element("span", { title: label }, label),
      element(
        "span",
        {},
        element("i", { style: `width: ${(100 * count) / jobs.length}%; background: ${colour}` }),
      ),
      element("span", { class: "number" }, count.toLocaleString("en-US")),
    );
  return [
    ...counts.map(([label, count]) =>
      bar(label, count, colours.by === kind ? colours.css(label) : "var(--other)"),
    ),
    rest.length > 0 &&
      bar(
        `${rest.length} more`,
        d3.sum(rest, ([, count]) => count),
        "var(--other)",
      ),
  ];
}

/**
 * A dot for each job, or for an even sample of them, over a box from the first to the third quartile.
 * @param {Axis} axis
 * @param {number[]} jobs those that have a value
 * @param {Colours} colours
 * @param {number[]} quartiles
 * @param {number} height
 */
function stripCanvas(axis, jobs, colours, quartiles, height) {
  const canvas = element("canvas", { width: 2 * STRIP.width, height: 2 * height, "aria-hidden": "true" });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const x = (/** @type {number} */ place) => STRIP.pad + place * (STRIP.width - 2 * STRIP.pad);
  const [low, median, high] = quartiles.map((value) => x(axis.place(value)));
  context.scale(2, 2);
  context.fillStyle = token("box");
  context.fillRect(low, 0, high - low, height);
  const fills = colours.resolve().map(String);
  const step = Math.max(1, jobs.length / STRIP.mostDots);
  context.globalAlpha = jobs.length > 300 ? 0.55 : 0.85;
  for (let at = 0; at < jobs.length; at += step) {
    const job = jobs[Math.floor(at)];
    context.fillStyle = fills[colours.indexOf(job)];
    // Multiples of the golden ratio spread evenly, and the same way on every visit.
    context.fillRect(x(axis.places[job]) - 1.5, ((job * 0.618034) % 1) * (height - 3), 3, 3);
  }
  context.globalAlpha = 1;
  context.fillStyle = token("text");
  context.fillRect(median - 1, 0, 2, height);
  context.font = `${Math.min(height, 22)}px sans-serif`;
  context.textAlign = "center";
  context.textBaseline = "middle";
  for (const { index } of data.marked)
    if (jobs.includes(index)) context.fillText("★", x(axis.places[index]), height / 2);
  return canvas;
}

/**
 * @param {Axis} axis
 * @param {number[]} all
 * @param {Colours} colours
 * @param {number} height
 */
function strip(axis, all, colours, height = STRIP.height) {
  const { jobs, quartiles } = spreadOf(axis, all);
  const [low, median, high] = quartiles.map(axis.format);
  return element(
    "div",
    { class: "strip", "data-name": axis.name },
    element(
      "div",
      { class: "spread" },
      element("span", {}, axis.label),
      element("span", { class: "muted" }, low === high ? "" : `${low} to ${high}`),
      element("strong", {}, median),
    ),
    stripCanvas(axis, jobs, colours, quartiles, height),
  );
}

/** @param {Axis} axis */
function ends(axis) {
  const labels = [0, 1].map((place) => element("span", {}, axis.format(axis.valueAt(place))));
  return element("div", { class: "ends muted" }, ...labels);
}

/**
 * @param {number[]} jobs
 * @param {Colours} colours
 */
function efficiencySpread(jobs, colours) {
  return [relativeAxis, ...efficiencyAxes]
    .filter((axis) => jobs.some((job) => axis.values[job]))
    .flatMap((axis) => [strip(axis, jobs, colours, STRIP.tall), ends(axis)]);
}

/** @param {number[]} jobs */
function powerSplit(jobs) {
  const parts = data.parts
    .map(({ label, values }, index) => ({
      label,
      joules: total(values, jobs) ?? 0,
      colour: `var(--part-${index})`,
    }))
    .filter(({ joules }) => joules > 0);
  const whole = d3.sum(parts, ({ joules }) => joules);
  if (parts.length === 0) return [element("p", { class: "muted" }, "No plausible power was measured.")];
  const pieces = parts.map(({ joules, colour }) =>
    element("i", { style: `flex: ${joules}; background: ${colour}` }),
  );
  const entries = parts.map(({ label, joules, colour }) =>
    element("span", {}, swatch(colour), `${label} ${percent(joules / whole)}`),
  );
  return [element("div", { class: "split" }, ...pieces), element("div", { class: "legend" }, ...entries)];
}

/** @param {Group} group */
function heading({ key, title, description, jobs }) {
  const implausible = jobs.length - (new Map(countBy(jobs, flawOf)).get("") ?? 0);
  const close = {
    class: "screen-only",
    type: "button",
    "aria-label": `Close ${title}`,
    click: () => toggleColumn(key),
  };
  const plot = {
    class: "screen-only plot",
    type: "button",
    "data-focus": `plot ${key}`,
    click: () => openPlot(key),
  };
  const saving = savingText(total(data.saving, jobs));
  const joulesOf = (/** @type {number[]} */ some) => d3.sum(some, (job) => data.energy_j[job]);
  return element(
    "header",
    {},
    element(
      "div",
      { class: "controls" },
      element("h3", {}, title),
      element("button", plot, "Plot"),
      element("button", close, "×"),
    ),
    element("p", {}, description),
    element(
      "p",
      { class: "muted figures" },
      `${counted(jobs.length, "job")} · ${wattHours(total(data.energy_j, jobs))} · saving ${saving}`,
    ),
    sumBadge(remember(jobs, sumBadge, () => d3.rollup(jobs, joulesOf, qualityOf))),
    " ",
    implausible > 0 && element("span", { class: "badge warning" }, `${implausible} with implausible values`),
  );
}

/**
 * @param {Group} group
 * @returns {[string, HTMLElement[]]}
 */
function leadingJobs({ key, jobs }) {
  const saves = jobs.some((job) => data.saving[job]);
  const values = saves ? data.saving : data.energy_j;
  const rows = remember(jobs, leaders, () => leaders(jobs, values, MOST_JOBS)).filter((job) => values[job]);
  const fields = [JOB_FIELDS.name, JOB_FIELDS.user, saves ? JOB_FIELDS.saving : JOB_FIELDS.energy];
  const all = {
    class: "list screen-only",
    type: "button",
    "data-focus": `list ${key}`,
    click: () => listJobs(key),
  };
  return [
    saves ? "Jobs that would save most" : rows.length > 0 ? "Jobs that used most" : "Jobs",
    [
      ...(rows.length > 0 ? [table(rows, fields)] : []),
      element("button", all, `List ${counted(jobs.length, "job")}`),
    ],
  ];
}

/**
 * @param {Group} group
 * @param {Colours} colours
 */
function column(group, colours) {
  const { jobs } = group;
  /** @type {[string, import("shared/dom.js").Child[]][]} */
  const sections = [
    ["Users", bars(jobs, "user", colours)],
    ["Applications", bars(jobs, "application", colours)],
    ["Ratio features", ratioAxes.map((axis) => strip(axis, jobs, colours))],
    ["Absolute features", amountAxes.map((axis) => strip(axis, jobs, colours))],
    byIo ? ["Access sizes", accessSizes(jobs)] : ["Split of power", powerSplit(jobs)],
    [byIo ? "Spread of I/O rate" : "Spread of efficiency", efficiencySpread(jobs, colours)],
    leadingJobs(group),
  ];
  return element(
    "article",
    {
      class: "card column",
      "data-key": group.key,
      "data-focus": `column ${group.key}`,
      tabindex: -1,
      "aria-label": group.title,
    },
    heading(group),
    ...sections.map(([title, children]) =>
      element("section", {}, children.length > 0 && element("h4", {}, title), ...children),
    ),
  );
}

/**
 * @param {HTMLElement} container
 * @param {Group[]} groups
 * @param {Colours} colours
 */
export function drawColumns(container, groups, colours) {
  fill(
    container,
    ...groups.map((group) => column(group, colours)),
    groups.length === 0 &&
      element("p", { class: "muted" }, "Choose a circle of the tree, a cluster or a user."),
  );
}
