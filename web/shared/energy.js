// What goes with an energy on every page: how well it is known, and its carbon and cost.
import { element, tile } from "shared/dom.js";
import { fixed, listed, quantity } from "shared/format.js";

/** @type {Record<string, string>} By energy_quality. */
export const QUALITY_MEANINGS = {
  measured: "a meter's reading",
  share: "a modelled part of a node",
  "shared-node": "takes in any neighbours",
  estimated: "not all from a meter",
  "lower-bound": "part is missing",
};

/**
 * @param {string | null | undefined} quality an energy_quality
 * @param {string} [text]
 */
export function qualityBadge(quality, text) {
  if (!quality) return null;
  const kind = quality === "measured" ? "good" : "warning";
  const title = QUALITY_MEANINGS[quality];
  return element("span", { class: `badge quality ${kind}`, title }, text ?? quality);
}

/** @param {number | null | undefined} joules */
export const wattHours = (joules) => quantity(joules == null ? null : joules / 3600, "Wh");

/** @param {number} grams */
function mass(grams) {
  const thousands = grams >= 999500 ? 2 : grams >= 999.5 ? 1 : 0;
  return quantity(grams / 1000 ** thousands, ["g", "kg", "t"][thousands]);
}

/**
 * Carbon and cost, each with the factors that it was worked out from, if any were given.
 * @param {Record<string, any>} facts with the keys of a summary
 * @param {() => import("shared/dom.js").Child} badge makes one of the energy's quality
 */
export function carbonTiles({ co2_g, co2_g_per_kwh, cost, price_per_kwh, pue, currency = "" }, badge) {
  const note = (/** @type {string} */ factor) =>
    listed([`at ${factor}`, pue ? `PUE ${pue}` : "no PUE given, so without cooling"]);
  const money = () => `${cost >= 0.1 ? fixed(cost, 2) : quantity(cost)} ${currency}`;
  return [
    co2_g != null && tile("CO₂", mass(co2_g), note(`${co2_g_per_kwh} g/kWh`), badge()),
    cost != null && tile("Cost", money(), note(`${price_per_kwh} per kWh`), badge()),
  ];
}
