// The full-page parallel coordinates: a line for each job, across axes that the reader picks and brushes.
import { byId, element, fill } from "shared/dom.js";
import { counted } from "shared/format.js";
import { describeRange, drawAxis } from "fleet/brush.js";
import { Colours } from "fleet/colours.js";
import { Lines } from "fleet/lines.js";
import {
  amountAxes,
  data,
  efficiencyAxes,
  energy,
  nameOf,
  outcomeAxes,
  ratioAxes,
  total,
} from "fleet/model.js";
import { JOB_FIELDS, leaders, table } from "fleet/tables.js";

const MARGIN = { top: 44, right: 56, bottom: 34, left: 84 };
const UNKNOWN_OFFSET_PX = 20;
const FIRST_AXES = 12;
const LISTED_JOBS = 4;
/** So that a brush to the end of an axis holds the jobs that stand there. */
const SLACK = 1e-6;

const allAxes = [...ratioAxes, ...amountAxes, ...efficiencyAxes, ...outcomeAxes];

export class Plot {
  constructor() {
    this.lines = new Lines(/** @type {HTMLCanvasElement} */ (byId("lines")));
    const features = [...ratioAxes, ...amountAxes].filter(({ name }) => data.feature_names.includes(name));
    const mostVaried = d3
      .sort(features, ({ places }) => -(d3.deviation(places) ?? 0))
      .slice(0, FIRST_AXES - 2);
    this.chosen = new Set([...mostVaried, ...efficiencyAxes, ...outcomeAxes].slice(0, FIRST_AXES));
    /** @type {Map<import("fleet/model.js").Axis, import("fleet/brush.js").Range>} */
    this.ranges = new Map();
    /** @type {import("fleet/lines.js").Scene} */
    this.scene = { xs: [], ys: [], jobs: [], colourIndexes: new Uint8Array(data.jobs.length), colours: [] };
    /** @type {number[]} */
    this.jobs = [];
    fill(byId("axis-choice"), ...allAxes.map((axis) => this.axisButton(axis)));
    byId("clear-brushes").addEventListener("click", () => {
      this.ranges.clear();
      this.layOut();
    });
  }

  /** @param {import("fleet/model.js").Axis} axis */
  axisButton(axis) {
    const click = (/** @type {{ currentTarget: HTMLElement }} */ { currentTarget }) => {
      if (!this.chosen.delete(axis)) this.chosen.add(axis);
      this.ranges.delete(axis);
      currentTarget.setAttribute("aria-pressed", String(this.chosen.has(axis)));
      this.layOut();
    };
    const pressed = String(this.chosen.has(axis));
    return element(
      "button",
      { type: "button", "data-name": axis.name, "aria-pressed": pressed, click },
      axis.label,
    );
  }

  /**
   * @param {import("fleet/model.js").Group} group
   * @param {string} colourBy
   */
  show(group, colourBy) {
    const colours = new Colours(colourBy, [group.jobs]);
    colours.drawLegend(byId("plot-legend"));
    for (const job of group.jobs) this.scene.colourIndexes[job] = colours.indexOf(job);
    this.scene.colours = colours.resolve();
    this.jobs = d3.shuffler(d3.randomLcg(0.5))([...group.jobs]);
    byId("plot-title").textContent = group.title;
    this.layOut();
  }

  layOut() {
    const area = byId("plot-area");
    const [width, height] = [Math.max(area.clientWidth, 200), Math.max(area.clientHeight, 120)];
    const axes = allAxes.filter((axis) => this.chosen.has(axis));
    const x = d3.scalePoint(d3.range(axes.length), [MARGIN.left, width - MARGIN.right]).round(true);
    const y = d3.scaleLinear([0, 1], [height - MARGIN.bottom, MARGIN.top]);
    const [foot, span] = [y(0), y(1) - y(0)];
    this.scene.xs = axes.map((_, index) => x(index) ?? 0);
    this.scene.ys = axes.map(({ places }) =>
      places.map((place) => (Number.isNaN(place) ? foot + UNKNOWN_OFFSET_PX : foot + place * span)),
    );
    const svg = d3.create("svg").attr("width", width).attr("height", height);
    this.drawMarks(svg);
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
      drawAxis(group, axis, y, {
        range: this.ranges.get(axis),
        excludes: () => /** @type {HTMLSelectElement} */ (byId("brush-mode")).value === "exclude",
        change: (range) => {
          if (range) this.ranges.set(axis, range);
          else this.ranges.delete(axis);
          this.filter();
        },
      });
    });
    fill(area, this.lines.canvas, svg.node());
    this.lines.resize(width, height);
    this.filter();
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

  filter() {
    let { jobs } = this;
    for (const [{ places }, { low, high, excludes }] of this.ranges)
      jobs = jobs.filter((job) => (places[job] >= low - SLACK && places[job] <= high + SLACK) !== excludes);
    this.lines.draw({ ...this.scene, jobs });
    const sums = `${energy(total(data.energy_j, jobs))}, saving ${energy(total(data.saving_j, jobs))}`;
    const ranges = [...this.ranges].map(([axis, range]) => describeRange(axis, range)).join("; ");
    fill(
      byId("plot-status"),
      element(
        "strong",
        { id: "plot-count" },
        `${jobs.length.toLocaleString("en-US")} of ${counted(this.jobs.length, "job")}`,
      ),
      ` · ${sums} · `,
      element(
        "span",
        { class: "muted" },
        ranges || "Drag along an axis to brush it, or tab to it and use the arrow keys.",
      ),
    );
    fill(byId("plot-jobs"), table(leaders(jobs, data.saving_j, LISTED_JOBS), Object.values(JOB_FIELDS)));
  }
}
