// The table of the GPU part: each device's means over the window.
import { element, fill, swatch } from "shared/dom.js";
import { quantity, unbroken } from "shared/format.js";
import { devicesOf, read, select } from "report/bins.js";
import { deviceColour } from "report/chart.js";
import { elapsedSpan } from "report/time.js";

/** @import { Metric, Scene } from "report/types.js" */

const DEVICE_PX = 90;
const COLUMN_PX = 135;

/**
 * @param {HTMLElement} card
 * @param {Scene} scene
 * @param {Metric[]} metrics those of GPUs
 */
export function drawGpuTable(card, scene, metrics) {
  const devices = [...new Set(metrics.flatMap((metric) => devicesOf(scene, metric)))].sort((a, b) => a - b);
  /** The time of the bins that the figures are from. In reduced data it may be far more than the window. */
  const binned = { from: scene.from, to: scene.to };
  /** @type {(metric: Metric, device: number) => HTMLElement} */
  const cell = (metric, device) => {
    const reading = read(select(scene, metric, scene.node ? "node" : "all", device), scene);
    if (reading && !reading.exact)
      Object.assign(binned, {
        from: Math.min(binned.from, reading.from),
        to: Math.max(binned.to, reading.to),
      });
    const [mean, min, max] = [reading?.mean, reading?.min, reading?.max].map((value) =>
      quantity(value, metric.unit),
    );
    return element(
      "td",
      { class: "number" },
      element("b", {}, mean),
      " ",
      min !== max && element("span", { class: "muted" }, `(${unbroken(min)} to ${unbroken(max)})`),
    );
  };
  /** @type {(some: Metric[], device: number) => HTMLElement} */
  const row = (some, device) =>
    element(
      "tr",
      {},
      element("td", {}, swatch(`var(--${deviceColour(device)})`), `GPU\u00a0${device}`),
      ...some.map((metric) => cell(metric, device)),
    );
  const table = (/** @type {Metric[]} */ some) => {
    const headings = some.map(({ label }) => element("th", { class: "number" }, label));
    return element(
      "table",
      {},
      element("thead", {}, element("tr", {}, element("th", {}, "Device"), ...headings)),
      element("tbody", {}, ...devices.map((device) => row(some, device))),
    );
  };
  card.hidden = devices.length === 0;
  // Paper cannot scroll, so the columns that have no room go on in further tables.
  const most = Math.max(1, Math.floor((card.clientWidth - DEVICE_PX) / COLUMN_PX));
  const tables = Math.ceil(metrics.length / most);
  const start = (/** @type {number} */ index) => Math.ceil((index * metrics.length) / tables);
  const drawn = Array.from({ length: tables }, (_, i) => table(metrics.slice(start(i), start(i + 1))));
  const [asked, held] = [elapsedSpan(scene, scene), elapsedSpan(scene, binned)];
  const reach = held === asked ? "" : `, from reduced data that take in ${held}`;
  const caption = `Mean and range on ${scene.node?.name ?? "all nodes"}, ${asked}${reach}`;
  fill(card, element("p", { class: "muted" }, caption), ...drawn);
}
