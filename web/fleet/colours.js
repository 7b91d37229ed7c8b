// Colours for jobs: one each for the most frequent users, applications or clusters, and grey for the rest.
import { element, fill, swatch } from "shared/dom.js";
import { token } from "shared/theme.js";
import { NOISE, applicationOf, clusterOf, countBy, userOf } from "fleet/model.js";

const HUES = 7;
const OTHERS_OPACITY = 0.6;
/** A label with a smaller share of its group gets a colour only after those of all groups. */
const LEAST_LEADER_SHARE = 0.01;
const NO_CLUSTER = "no cluster";

/** @type {Record<string, (job: number) => string>} */
export const LABELLERS = {
  user: userOf,
  application: applicationOf,
  cluster: (job) => (clusterOf(job) === NOISE ? NO_CLUSTER : `cluster ${clusterOf(job)}`),
};

export class Colours {
  /**
   * @param {string} by a key of LABELLERS
   * @param {number[][]} groups the jobs on show; each group's own leaders get colours, in turn
   */
  constructor(by, groups) {
    this.by = by;
    this.labelOf = LABELLERS[by];
    const entries = groups.flatMap((jobs) =>
      countBy(jobs, this.labelOf).map(([label, count], place) => ({
        label,
        place,
        minor: count < LEAST_LEADER_SHARE * jobs.length,
      })),
    );
    const inTurn = d3.sort(
      entries,
      ({ minor }) => minor,
      ({ place }) => place,
    );
    const labels = [...new Set(inTurn.map(({ label }) => label))];
    this.labels = labels.filter((label) => by !== "cluster" || label !== NO_CLUSTER).slice(0, HUES);
    this.hasOthers = labels.length > this.labels.length;
    this.tokens = [...this.labels.map((_, index) => `series-${index}`), "other"];
    this.indexes = new Map(this.labels.map((label, index) => [label, index]));
  }

  /** @param {number} job Its place among the tokens. */
  indexOf(job) {
    return this.indexes.get(this.labelOf(job)) ?? this.labels.length;
  }

  /** @param {string} label */
  css(label) {
    return `var(--${this.tokens[this.indexes.get(label) ?? this.labels.length]})`;
  }

  /** The present theme's values, for a canvas. */
  resolve() {
    return this.tokens.map((name) =>
      d3.rgb(token(name)).copy({ opacity: name === "other" ? OTHERS_OPACITY : 1 }),
    );
  }

  /** @param {HTMLElement} container */
  drawLegend(container) {
    const entries = this.labels.map((label) => element("span", {}, swatch(this.css(label)), label));
    fill(container, ...entries, this.hasOthers && element("span", {}, swatch("var(--other)"), "others"));
  }
}
