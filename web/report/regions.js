// The regions that the user marked, as bands on the time axis.
import { choose, fitted } from "report/scene.js";

/** @import { Scene } from "report/types.js" */
/** @import { Mark } from "report/course.js" */

/** More bands than this in the window are narrower than a pixel. */
const MOST_BANDS = 1200;

/** In the order of the pictures' colours. */
const REGION_SERIES = [1, 2, 3, 4, 5, 6, 0];

/**
 * @param {number} place Among the labels.
 */
function colourOf(place) {
  const colour = place < REGION_SERIES.length ? `var(--series-${REGION_SERIES[place]})` : "#888";
  return `color-mix(in srgb, ${colour} 60%, white)`;
}

/**
 * Gives each of MOST_BANDS parts of the window the region that has most of it, or none if most is unmarked.
 * @param {Scene} scene
 * @param {[number, number, number][]} bands From, to and place.
 * @returns {[number, number, number][]}
 */
function reduced(scene, bands) {
  const length = (scene.to - scene.from) / MOST_BANDS;
  /** @type {[number, number, number][]} */
  const parts = [];
  for (let i = 0, first = 0; i < MOST_BANDS; i++) {
    const [from, to] = [scene.from + i * length, scene.from + (i + 1) * length];
    const times = new Map([[-1, length]]);
    while (first < bands.length && bands[first][1] <= from) first++;
    for (let at = first; at < bands.length && bands[at][0] < to; at++) {
      const [begin, end, place] = bands[at];
      const inside = Math.min(end, to) - Math.max(begin, from);
      times.set(place, (times.get(place) ?? 0) + inside).set(-1, (times.get(-1) ?? 0) - inside);
    }
    const [place] = [...times].reduce((most, each) => (each[1] > most[1] ? each : most));
    const last = parts.at(-1);
    if (last?.[2] === place) last[1] = to;
    else parts.push([from, to, place]);
  }
  return parts.filter(([, , place]) => place >= 0);
}

/**
 * A click on one zooms to it.
 * @param {Scene} scene
 * @returns {Mark[]}
 */
export function regionMarks(scene) {
  const { regions, from: zero } = scene.job;
  if (!regions) return [];
  const shown = regions.bands
    .map(
      ([at, length, place]) =>
        /** @type {[number, number, number]} */ ([zero + at, zero + at + length, place]),
    )
    .filter(([from, to]) => from < scene.to && to > scene.from);
  const isReduced = shown.length > MOST_BANDS;
  return (isReduced ? reduced(scene, shown) : shown).map(([from, to, place]) => ({
    from,
    to,
    text: regions.labels[place],
    note: isReduced || regions.reduced ? "most of this time" : undefined,
    colour: colourOf(place),
    activate: () => choose({ zoom: fitted({ from, to }, scene.whole) }),
  }));
}

/**
 * The names of the colours.
 * @param {Scene} scene
 */
export function regionLegend({ job: { regions } }) {
  if (!regions) return [];
  const where = regions.node ? ` on ${regions.node}` : "";
  return regions.labels.slice(0, regions.coloured + 1).map((label, place) => ({
    name: (place < regions.coloured ? label : "Other regions") + where,
    colour: colourOf(place),
  }));
}
