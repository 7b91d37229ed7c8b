// The table of the GPU part: each device's means over the window.
import { element, fill, swatch } from "shared/dom.js";
import { quantity } from "shared/format.js";
import { devicesOf, read, select } from "report/bins.js";
import { deviceColour } from "report/chart.js";
import { elapsedSpan } from "report/time.js";

/** @import { Metric, Scene } from "report/types.js" */

/**
 * @param {HTMLElement} card
 * @param {Scene} scene
 * @param {Metric[]} metrics those of GPUs
 */
export function drawGpuTable(card, scene, metrics) {
  const devices = [...new Set(metrics.flatMap((metric) => devicesOf(scene, metric)))].sort((a, b) => a - b);
  /** @type {(metric: Metric, device: number) => HTMLElement} */
  const cell = (metric, device) => {
    const reading = read(select(scene, metric, scene.node ? "node" : "all", device), scene);
    const [mean, min, max] = [reading?.mean, reading?.min, reading?.max].map((value) =>
      quantity(value, metric.unit),
    );
    return element(
      "td",
      { class: "number" },
      element("b", {}, mean),
      " ",
      min !== max && element("span", { class: "muted" }, `(${min} to ${max})`),
    );
  };
  const row = (/** @type {number} */ device) =>
    element(
      "tr",
      {},
      element("td", {}, swatch(`var(--${deviceColour(device)})`), `GPU\u00a0${device}`),
      ...metrics.map((metric) => cell(metric, device)),
    );
  const headings = metrics.map(({ label }) => element("th", { class: "number" }, label));
  card.hidden = devices.length === 0;
  fill(
    card,
    element(
      "p",
      { class: "muted" },
      `Mean and range on ${scene.node?.name ?? "all nodes"}, ${elapsedSpan(scene, scene)}`,
    ),
    element(
      "table",
      {},
      element("thead", {}, element("tr", {}, element("th", {}, "Device"), ...headings)),
      element("tbody", {}, ...devices.map(row)),
    ),
  );
}
