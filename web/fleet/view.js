// What the reader has chosen. It lives in the URL alone, so a link or a reload shows the same and Back undoes it.
import { byId } from "shared/dom.js";
import { jumpTo } from "shared/focus.js";
import { onUrlChange, readUrl, writeUrl } from "shared/url.js";
import { plotAxes } from "fleet/axes.js";
import { LABELLERS } from "fleet/colours.js";
import { describeLinkName, linkName, linkedGroup } from "fleet/groups.js";
import { data } from "fleet/model.js";
import { rangeFromText, rangeToText } from "fleet/ranges.js";

/**
 * @import { Axis } from "fleet/axes.js"
 * @import { Range } from "fleet/ranges.js"
 */

let onChange = () => {};

/** @param {() => void} listener called after each changeView, and after Back and Forward */
export function onViewChange(listener) {
  onChange = listener;
  onUrlChange(listener);
}

/**
 * @param {Record<string, string | number | null>} changes
 * @param {string} [gesture] as for writeUrl
 */
export function changeView(changes, gesture) {
  writeUrl(changes, { gesture });
  onChange();
}

/** @param {string} key */
const readList = (key) => readUrl().get(key)?.split(",").filter(Boolean);

/** At first, the marked jobs' clusters are open, or those that would save most. */
function openNames() {
  const first = data.marked.length > 0 ? data.marked : data.clusters.slice(0, 2);
  return readList("open") ?? ["b0", ...first.map(({ cluster }) => `c${cluster}`)];
}

export const openGroups = () => [...new Set(openNames().flatMap((name) => linkedGroup(name) ?? []))];

/** @param {string} key */
const findColumn = (key) => document.querySelector(`.column[data-key="${CSS.escape(key)}"]`);

/** @param {string} key A column that opens is brought into view, and the focus stays. */
export function toggleColumn(key) {
  const keys = openGroups().map((group) => group.key);
  const next = keys.includes(key) ? keys.filter((other) => other !== key) : [...keys, key];
  changeView({ open: next.map(linkName).join(",") });
  findColumn(key)?.querySelector("header")?.scrollIntoView({ block: "nearest", inline: "center" });
}

/** @param {string} key Opens the column if need be, and takes the reader there. */
export function visitColumn(key) {
  if (!findColumn(key)) toggleColumn(key);
  const column = findColumn(key);
  if (column) jumpTo(column);
}

export function colourBy() {
  const chosen = readUrl().get("colour") ?? "";
  return Object.hasOwn(LABELLERS, chosen) ? chosen : "user";
}

/** @param {"clusters" | "users"} ranking How many of its rows the reader has asked for, if any. */
export function shownRows(ranking) {
  const count = Math.floor(Number(readUrl().get(ranking)));
  return count > 0 ? count : undefined;
}

/** The group in the parallel coordinates, while they are open. */
export const plottedGroup = () => linkedGroup(readUrl().get("plot") ?? "");

/** @param {string | null} key Null closes the plot. Brushes belong to one group, so they go. */
export function openPlot(key) {
  changeView({ plot: key && linkName(key), brush: null, page: null });
}

/** @param {string} key */
export function listJobs(key) {
  openPlot(key);
  jumpTo(byId("job-list"));
}

/** @param {Axis} axis */
const axisName = (axis) => encodeURIComponent(axis.name);
/** @param {string} name */
const findAxis = (name) => plotAxes.find((axis) => axisName(axis) === name);

/** @returns {Map<Axis, Range>} */
export function brushes() {
  const found = new Map();
  for (const [name, ...parts] of (readList("brush") ?? []).map((text) => text.split(":")))
    if (findAxis(name) && rangeFromText(parts)) found.set(findAxis(name), rangeFromText(parts));
  return found;
}

/** @param {Axis[]} usual Those to show until the reader has chosen. A brushed axis always shows. */
export function shownAxes(usual) {
  const chosen = [...(readList("axes")?.map(findAxis) ?? usual), ...brushes().keys()];
  return plotAxes.filter((axis) => chosen.includes(axis));
}

/**
 * @param {Axis[]} axes
 * @param {Map<Axis, Range>} ranges
 * @param {string} [gesture]
 */
export function changePlot(axes, ranges, gesture) {
  const brush = [...ranges].map(([axis, range]) => `${axisName(axis)}:${rangeToText(range)}`).join(",");
  changeView({ axes: axes.map(axisName).join(","), brush: brush || null, page: null }, gesture);
}

export const newBrushExcludes = () => readUrl().get("mode") === "exclude";

/** What the URL names and the page lacks, in words. */
export function lackingThings() {
  const colour = readUrl().get("colour");
  const groups = [...(readList("open") ?? []), ...(readList("plot") ?? [])];
  const brushed = (readList("brush") ?? []).map((text) => text.split(":"));
  const axes = [...(readList("axes") ?? []), ...brushed.map(([name]) => name)];
  return [
    ...new Set([
      ...groups.filter((name) => !linkedGroup(name)).map(describeLinkName),
      ...axes.filter((name) => !findAxis(name)).map((name) => `the axis ${name}`),
      ...brushed
        .filter(([, ...parts]) => !rangeFromText(parts))
        .map((parts) => `the range ${parts.join(":")}`),
      colour !== null && colour !== colourBy() && `the colouring ${colour}`,
    ]),
  ];
}
