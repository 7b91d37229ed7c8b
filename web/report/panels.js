// A card for each metric, with its heatmap above its chart.
import { element, fill } from "shared/dom.js";
import { devicesOf } from "report/bins.js";
import { Chart } from "report/chart.js";
import { Heatmap } from "report/heatmap.js";
import { timeAxis } from "report/time.js";

/** @import { Metric, Scene } from "report/types.js" */

/** With more, drawing takes so long that the panels in view go first. */
const MANY_TRACKS = 256;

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

  /** One that was never drawn has no size to go by. */
  isOutOfView() {
    const { top, bottom } = this.element.getBoundingClientRect();
    return this.axis.hasChildNodes() && (bottom < 0 || top > innerHeight);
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
  #timer = 0;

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
    clearTimeout(this.#timer);
    const mayWait = scene.tracks.length > MANY_TRACKS && !document.body.classList.contains("printing");
    const waiting = [...panels.values()].filter((panel) => mayWait && panel.isOutOfView());
    for (const panel of panels.values()) if (!waiting.includes(panel)) panel.draw(scene);
    this.#drawInTurn(scene, waiting);
  }

  /**
   * @param {Scene} scene
   * @param {Panel[]} panels
   */
  #drawInTurn(scene, [first, ...rest]) {
    this.container.setAttribute("aria-busy", String(Boolean(first)));
    if (!first) return;
    this.#timer = setTimeout(() => {
      first.draw(scene);
      this.#drawInTurn(scene, rest);
    });
  }
}
