// The total power of the job or step, and the energy of the window. Both are sums of the ledger.
import { element, fill } from "shared/dom.js";
import { qualityBadge } from "shared/energy.js";
import { counted, quantity } from "shared/format.js";
import { readPixel } from "report/bins.js";
import { Chart } from "report/chart.js";
import { factsOf } from "report/facts.js";
import { briefLine, heading } from "report/readout.js";
import { isZoomed } from "report/scene.js";
import { elapsedSpan, timeAxis } from "report/time.js";

/** @import { Metric, Row, Scene, Span } from "report/types.js" */
/** @import { Selection } from "report/bins.js" */

/** @type {Metric} */
const TOTAL_POWER = { name: "total_power", label: "Total power", unit: "W", device: null, empty: false };

/**
 * The curve of the scene's step, or of all steps.
 * @param {Scene} scene
 * @param {{ curves: Row[], until: number }[]} sources
 * @returns {Selection}
 */
function curveOf({ job, step }, sources) {
  const isOwn = (/** @type {Row} */ row) => job.steps.length === 1 || row.step === (step?.id ?? null);
  return sources.map(({ curves, until }) => ({ rows: curves.filter(isOwn), until }));
}

/**
 * A mean can pass the extremes where lanes only seem to overlap. That counts as energy, but is no peak.
 * @param {Row} row
 */
function withinExtremes(row) {
  const { values, stride } = row;
  const clamped = values.map((value, i) =>
    i < stride ? Math.min(Math.max(value, values[stride + i]), values[2 * stride + i]) : value,
  );
  return { ...row, values: clamped };
}

/**
 * The energy within a span. It is rough if the span cuts a bin whose power was not steady.
 * @param {Selection} selection
 * @param {Span} span
 */
function energyWithin(selection, span) {
  let [joules, doubtJoules] = [0, 0];
  for (const { rows, until } of selection) {
    for (const { begins, ends, values, stride } of rows) {
      for (let i = 0; i < ends.length; i++) {
        const inside = Math.min(ends[i], span.to, until) - Math.max(begins[i], span.from);
        if (inside <= 0 || Number.isNaN(values[i])) continue;
        joules += (values[i] * inside) / 1000;
        const cut = Math.min(inside, ends[i] - begins[i] - inside);
        doubtJoules += ((values[2 * stride + i] - values[stride + i]) * cut) / 1000;
      }
    }
  }
  return { joules, rough: doubtJoules > joules / 1000 };
}

/**
 * @param {Scene} scene
 * @param {Selection} selection
 */
function windowEnergy(scene, selection) {
  const { joules, rough } = energyWithin(selection, scene);
  const quality = qualityBadge(factsOf(scene)?.energy_quality);
  return [
    `${elapsedSpan(scene, scene)}: `,
    element(
      "b",
      { id: "window-energy" },
      joules > 0 ? `${rough ? "about " : ""}${quantity(joules, "J")}` : "no data",
    ),
    quality &&
      element("span", { class: "muted" }, ` · the whole ${scene.step ? "step" : "run"} is `, quality),
  ];
}

export class PowerCard {
  /** @param {HTMLElement} card */
  constructor(card) {
    this.card = card;
    this.chart = new Chart(TOTAL_POWER);
    this.header = element("header");
    this.axis = element("div");
    card.append(this.header, this.chart.element, this.axis);
  }

  /**
   * @param {Scene} scene
   * @param {Row[] | null} writtenCurves those of a file; a served page has them in its frames
   */
  draw(scene, writtenCurves) {
    const selection = curveOf(
      scene,
      writtenCurves
        ? [{ curves: writtenCurves, until: Infinity }]
        : scene.frames.map(({ power, to }) => ({ curves: power, until: to })),
    );
    this.card.hidden = !(energyWithin(selection, scene.whole).joules > 0);
    if (this.card.hidden) return;
    const nodes = counted(factsOf(scene)?.nodes ?? scene.job.nodes.length, "node");
    const zoomed = isZoomed(scene);
    fill(
      this.header,
      element("h3", {}, `Total power of ${nodes} `, !zoomed && qualityBadge(factsOf(scene)?.energy_quality)),
      zoomed && element("span", {}, ...windowEnergy(scene, selection)),
    );
    const drawn = selection.map(({ rows, until }) => ({ rows: rows.map(withinExtremes), until }));
    const columns = Math.max(1, this.chart.area.clientWidth);
    this.chart.drawCurves(
      scene,
      [{ label: "", colour: "series-0", selection: drawn, ranged: true }],
      columns,
      (span) => {
        const reading = readPixel(drawn, span);
        return [
          ...heading(scene, nodes, reading ?? span),
          briefLine(TOTAL_POWER.label, TOTAL_POWER, reading),
        ];
      },
    );
    fill(this.axis, timeAxis(scene, columns));
  }
}
