// A card for each metric, with its heatmap above its chart.
import { element, fill } from "shared/dom.js";
import { devicesOf } from "report/bins.js";
import { Chart } from "report/chart.js";
import { Heatmap } from "report/heatmap.js";
import { timeAxis } from "report/time.js";

/** @import { Metric, Scene } from "report/types.js" */

class Panel {
  /** @param {Metric} metric */
  constructor(metric) {
    this.metric = metric;
    this.heatmap = new Heatmap(metric);
    this.chart = new Chart(metric);
    this.axis = element("div");
    this.badge = element("span", { class: "badge warning" }, "whole node");
    this.element = element(
      "div",
      { class: "card panel", "data-metric": metric.name },
      element("header", {}, element("h3", {}, metric.label, " ", this.badge), this.heatmap.scale),
      this.heatmap.element,
      this.chart.element,
      this.axis,
      this.chart.legend,
    );
  }

  /** @param {Scene} scene */
  draw(scene) {
    const devices = devicesOf(scene, this.metric);
    const columns = Math.max(1, this.heatmap.element.clientWidth);
    this.badge.hidden = !scene.job.whole_node;
    this.heatmap.draw(scene, devices, columns);
    this.chart.draw(scene, devices, columns);
    fill(this.axis, timeAxis(scene, columns));
  }
}

/** Panels stay from one drawing to the next, so that the focus and a drag survive new data. */
export class Panels {
  /** @type {Map<string, Panel>} */
  #panels = new Map();

  /** @param {HTMLElement} container */
  constructor(container) {
    this.container = container;
  }

  /**
   * @param {Scene} scene
   * @param {Metric[]} metrics
   */
  draw(scene, metrics) {
    const shown = metrics.filter((metric) => devicesOf(scene, metric).length > 0 && scene.tracks.length > 0);
    const panels = new Map(
      shown.map((metric) => [metric.name, this.#panels.get(metric.name) ?? new Panel(metric)]),
    );
    for (const [name, panel] of this.#panels) if (!panels.has(name)) panel.chart.destroy();
    if ([...panels.keys()].join() !== [...this.#panels.keys()].join())
      fill(this.container, ...[...panels.values()].map((panel) => panel.element));
    this.#panels = panels;
    for (const panel of panels.values()) panel.draw(scene);
  }
}
