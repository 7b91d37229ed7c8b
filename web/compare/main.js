// The page of a comparison. Its figures, words and picture come ready-made; it links the table to the picture.
import { byId, element, fill, pageData } from "shared/dom.js";
import { installTheme } from "shared/theme.js";
import { hideTooltip, showTooltip } from "shared/tooltip.js";

/**
 * @typedef {{title: string, reason: string, label: string | null, options: string | null}} Goal
 * @typedef {{svg: string, spots: {x: number, y: number, setting: number}[]}} Picture
 * @typedef {{isNumber: boolean, cells: string[]}} Column its first cell is the heading
 * @type {{title: string, scope: string, goals: Goal[], cautions: string[], notes: string[], columns: Column[],
 *   wide: Picture, narrow: Picture}}
 */
const data = pageData();
const isNarrow = matchMedia("(max-width: 700px)");

/** @param {number | null} setting */
function pointAt(setting) {
  for (const item of document.querySelectorAll("[data-setting]"))
    item.classList.toggle("pointed", item.getAttribute("data-setting") === String(setting));
  if (setting === null) hideTooltip();
}

/** @param {Goal} goal */
function goalCard({ title, reason, label, options }) {
  // A line may break between options, but not at their hyphens.
  const words = `srun ${options}`.split(" ").flatMap((word) => [" ", element("span", {}, word)]);
  return element(
    "div",
    { class: "card" },
    element("div", { class: "tile-label" }, title),
    element("div", { class: "tile-value" }, label ?? "none"),
    element("p", {}, reason),
    options && element("code", {}, ...words.slice(1)),
  );
}

/** @param {number} setting */
function tableRow(setting) {
  const [labels, ...others] = data.columns;
  return element(
    "tr",
    { "data-setting": setting, pointerenter: () => pointAt(setting), pointerleave: () => pointAt(null) },
    element("th", { scope: "row", class: "free-text" }, labels.cells[setting + 1]),
    ...others.map(({ isNumber, cells }) =>
      element("td", { class: isNumber && "number", "data-heading": cells[0] }, cells[setting + 1]),
    ),
  );
}

function drawTable() {
  const headings = data.columns.map(({ isNumber, cells }) =>
    element("th", { scope: "col", class: isNumber && "number" }, cells[0]),
  );
  const body = element("tbody");
  for (let setting = 0; setting + 1 < data.columns[0].cells.length; setting++) body.append(tableRow(setting));
  fill(byId("table"), element("table", {}, element("thead", {}, element("tr", {}, ...headings)), body));
}

/**
 * @param {PointerEvent} event
 * @param {number} setting
 */
function describe(event, setting) {
  const [labels, ...others] = data.columns;
  pointAt(setting);
  showTooltip(
    event.clientX,
    event.clientY,
    element("strong", {}, labels.cells[setting + 1]),
    ...others.map(({ cells }) => element("div", {}, `${cells[0]}: ${cells[setting + 1]}`)),
  );
}

function drawFigure() {
  const { svg, spots } = isNarrow.matches ? data.narrow : data.wide;
  const src = `data:image/svg+xml,${encodeURIComponent(svg)}`;
  fill(byId("figure"), element("img", { src, alt: "Plots of the table's times, powers and energies" }));
  for (const { x, y, setting } of spots)
    byId("figure").append(
      element("span", {
        class: "spot",
        style: `left: ${100 * x}%; top: ${100 * y}%`,
        "data-setting": setting,
        pointerenter: (event) => describe(event, setting),
        pointerleave: () => pointAt(null),
      }),
    );
}

installTheme(byId("theme"));
fill(byId("title"), data.title);
fill(byId("scope"), data.scope);
fill(byId("goals"), ...data.goals.map(goalCard));
fill(byId("cautions"), ...data.cautions.map((text) => element("p", { class: "notice" }, text)));
fill(byId("notes"), ...data.notes.map((text) => element("p", {}, text)));
drawTable();
drawFigure();
isNarrow.addEventListener("change", drawFigure);
