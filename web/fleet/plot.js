// The parallel coordinates: a line for each job, across axes that the reader picks and brushes.
import { byId, element, fill } from "shared/dom.js";
import { wattHours } from "shared/energy.js";
import { counted } from "shared/format.js";
import { amountAxes, efficiencyAxes, outcomeAxes, plotAxes, ratioAxes } from "fleet/axes.js";
import { drawAxis } from "fleet/brush.js";
import { Colours } from "fleet/colours.js";
import { RangeForm } from "fleet/form.js";
import { Lines } from "fleet/lines.js";
import { JobList } from "fleet/list.js";
import { data, nameOf, savingText, total } from "fleet/model.js";
import { describeRange, rangeFilter } from "fleet/ranges.js";
import { brushes, changePlot, changeView, colourBy, newBrushExcludes, shownAxes } from "fleet/view.js";

/**
 * @import { Axis } from "fleet/axes.js"
 * @import { Range } from "fleet/ranges.js"
 */

const MARGIN = { top: 44, right: 56, bottom: 34, left: 84 };
const UNKNOWN_OFFSET_PX = 20;
/** Nearer axes would overprint, so the picture scrolls instead. */
const LEAST_AXIS_GAP_PX = 92;
const LEAST_HEIGHT_PX = 340;
const PRINT_HEIGHT_PX = 480;
/** Of the window, for the controls above the picture and the first jobs below it. */
const OTHER_HEIGHT_PX = 340;
const MOST_FIRST_AXES = 12;
/** The list takes longer to draw than a key to repeat, so it waits for the last one. */
const HELD_KEY_PAUSE_MS = 200;

const mostVaried = d3.sort(
  [...ratioAxes, ...amountAxes].filter(({ name }) => data.feature_names.includes(name)),
  ({ places }) => -(d3.deviation(places) ?? 0),
);

/** @param {number} width As many of the most telling axes as fit in it. */
function usualAxes(width) {
  const room = 1 + Math.floor((width - MARGIN.left - MARGIN.right) / LEAST_AXIS_GAP_PX);
  const [first, second] = [mostVaried.slice(0, 2), mostVaried.slice(2)];
  const inTurn = [
    ...first,
    ...efficiencyAxes,
    ...outcomeAxes.slice(0, 1),
    ...second,
    ...outcomeAxes.slice(1),
  ];
  return inTurn.slice(0, Math.max(2, Math.min(room, MOST_FIRST_AXES)));
}

export class Plot {
  constructor() {
    this.lines = new Lines(/** @type {HTMLCanvasElement} */ (byId("lines")));
    this.list = new JobList();
    this.form = new RangeForm((axis, range) => changePlot(this.axes, this.rangesWith(axis, range)));
    /** @type {import("fleet/lines.js").Scene} */
    this.scene = { xs: [], ys: [], jobs: [], colourIndexes: new Uint8Array(data.jobs.length), colours: [] };
    /** @type {number[]} The group's, shuffled. */
    this.jobs = [];
    /** @type {Axis[]} */
    this.axes = [];
    /** @type {Map<Axis, (range: Range | undefined) => void>} */
    this.brushShowers = new Map();
    /** What the colours and the layout were last made for. */
    this.madeFor = { colours: "", layout: "" };
    this.printing = false;
    this.isKeyHeld = false;
    this.listTimer = 0;
    this.mode = /** @type {HTMLSelectElement} */ (byId("brush-mode"));
    this.mode.addEventListener("change", () =>
      changeView({ mode: this.mode.value === "keep" ? null : this.mode.value }),
    );
    fill(byId("axis-choice"), ...plotAxes.map((axis) => this.axisButton(axis)));
    byId("clear-brushes").addEventListener("click", () => changePlot(this.axes, new Map()));
  }

  /**
   * The view's ranges, with one changed or removed.
   * @param {Axis} axis
   * @param {Range | undefined} range
   */
  rangesWith(axis, range) {
    const ranges = brushes();
    if (range) ranges.set(axis, range);
    else ranges.delete(axis);
    return ranges;
  }

  /** @param {Axis} axis */
  axisButton(axis) {
    const click = () => {
      const others = this.axes.filter((other) => other !== axis);
      changePlot(this.axes.includes(axis) ? others : [...others, axis], this.rangesWith(axis, undefined));
    };
    return element("button", { type: "button", "data-name": axis.name, click }, axis.label);
  }

  /**
   * @param {import("fleet/groups.js").Group} group
   * @param {number} [printWidth] given only for printing
   */
  show(group, printWidth) {
    this.printing = printWidth !== undefined;
    const room = printWidth ?? byId("plot-area").clientWidth;
    if (!this.printing || this.axes.length === 0) this.axes = shownAxes(usualAxes(room));
    const width = Math.max(room, MARGIN.left + MARGIN.right + (this.axes.length - 1) * LEAST_AXIS_GAP_PX);
    const height = this.printing ? PRINT_HEIGHT_PX : Math.max(LEAST_HEIGHT_PX, innerHeight - OTHER_HEIGHT_PX);
    const madeFor = {
      colours: [group.key, colourBy(), document.documentElement.dataset.theme].join(),
      layout: [group.key, width, height, ...this.axes.map(({ name }) => name)].join(),
    };
    if (madeFor.colours !== this.madeFor.colours) this.takeGroup(group);
    if (madeFor.layout !== this.madeFor.layout) this.layOut(width, height);
    this.madeFor = madeFor;
    plotAxes.forEach((axis, index) =>
      byId("axis-choice").children[index].setAttribute("aria-pressed", String(this.axes.includes(axis))),
    );
    this.mode.value = newBrushExcludes() ? "exclude" : "keep";
    const ranges = brushes();
    for (const [axis, showBrush] of this.brushShowers) showBrush(ranges.get(axis));
    this.form.show();
    const passing = this.drawPassing(ranges);
    clearTimeout(this.listTimer);
    if (this.isKeyHeld) this.listTimer = setTimeout(() => this.list.show(passing), HELD_KEY_PAUSE_MS);
    else this.list.show(passing);
    this.isKeyHeld = false;
  }

  /** @param {import("fleet/groups.js").Group} group */
  takeGroup(group) {
    const colours = new Colours(colourBy(), [group.jobs]);
    colours.drawLegend(byId("plot-legend"));
    for (const job of group.jobs) this.scene.colourIndexes[job] = colours.indexOf(job);
    this.scene.colours = colours.resolve();
    this.jobs = d3.shuffler(d3.randomLcg(0.5))([...group.jobs]);
    byId("plot-title").textContent = group.title;
  }

  /**
   * @param {number} width
   * @param {number} height
   */
  layOut(width, height) {
    const { axes } = this;
    const x = d3.scalePoint(d3.range(axes.length), [MARGIN.left, width - MARGIN.right]).round(true);
    const y = d3.scaleLinear([0, 1], [height - MARGIN.bottom, MARGIN.top]);
    const [foot, span] = [y(0), y(1) - y(0)];
    this.scene.xs = axes.map((_, index) => x(index) ?? 0);
    this.scene.ys = axes.map(({ places }) =>
      places.map((place) => (Number.isNaN(place) ? foot + UNKNOWN_OFFSET_PX : foot + place * span)),
    );
    const svg = d3
      .create("svg")
      .attr("width", width)
      .attr("height", height)
      .attr("viewBox", [0, 0, width, height]);
    this.drawMarks(svg);
    this.brushShowers.clear();
    axes.forEach((axis, index) => {
      const group = svg.append("g").attr("class", "axis").attr("data-name", axis.name);
      group.attr("transform", `translate(${x(index)},0)`);
      const raised = x.step() < 130 && index % 2 === 1;
      group
        .append("text")
        .attr("class", "name")
        .attr("y", MARGIN.top - (raised ? 26 : 12))
        .text(axis.label);
      if (axis.places.some(Number.isNaN))
        group
          .append("text")
          .attr("class", "caption")
          .attr("y", foot + UNKNOWN_OFFSET_PX + 11)
          .text("unknown");
      /** @type {(range: Range | undefined, how: string) => void} */
      const change = (range, how) => {
        // Browsers limit how often the URL may change, so a drag reaches it only at its end.
        if (how === "drag") return void this.drawPassing(this.rangesWith(axis, range));
        this.isKeyHeld = how === "held key";
        changePlot(
          this.axes,
          this.rangesWith(axis, range),
          how !== "drop" ? `keys ${axis.name} ${!range}` : undefined,
        );
        this.form.show(axis);
      };
      this.brushShowers.set(axis, drawAxis(group, axis, y, { excludes: newBrushExcludes, change }));
    });
    fill(byId("plot-picture"), this.lines.canvas, svg.node());
    this.lines.resize(width, height);
  }

  /** @param {d3.Selection<SVGSVGElement, undefined, null, undefined>} svg */
  drawMarks(svg) {
    const { xs, ys } = this.scene;
    for (const { index } of data.marked.filter((mark) => this.jobs.includes(mark.index)))
      svg
        .append("path")
        .attr("class", "marked")
        .attr("d", d3.line()(xs.map((x, axis) => [x, ys[axis][index]])))
        .append("title")
        .text(`Job ${nameOf(index)}`);
  }

  /**
   * Draws the lines and the sums of the jobs that pass, and returns these jobs.
   * @param {Map<Axis, Range>} ranges
   */
  drawPassing(ranges) {
    let { jobs } = this;
    for (const [axis, range] of ranges) jobs = jobs.filter(rangeFilter(axis, range));
    this.lines.draw({ ...this.scene, jobs }, this.printing);
    const count = `${jobs.length.toLocaleString("en-US")} of ${counted(this.jobs.length, "job")}`;
    const described = [...ranges].map(([axis, range]) => describeRange(axis, range)).join("; ");
    const help = "Drag along an axis to brush it, tab to it and use the arrow keys, or type a range.";
    fill(
      byId("plot-status"),
      element("strong", { id: "plot-count" }, count),
      ` · energy ${wattHours(total(data.energy_j, jobs))} · saving ${savingText(total(data.saving, jobs))} `,
      element("span", { class: described ? "muted" : "muted screen-only" }, `· ${described || help}`),
    );
    return jobs;
  }
}
