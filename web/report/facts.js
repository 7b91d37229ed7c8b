// The summary's facts as the page words them: headline figures, and the list below them.
import { element, swatch, tile } from "shared/dom.js";
import { carbonTiles, qualityBadge, wattHours } from "shared/energy.js";
import { counted, date, duration, listed, percent, quantity, unbroken } from "shared/format.js";
import { phasesOf } from "report/course.js";

/** @import { Facts, Key, Scene } from "report/types.js" */
/** @import { Child } from "shared/dom.js" */

const MOST_NODE_LIST_LETTERS = 160;
/** A higher coverage is printed as 100%. */
const FULL_COVERAGE = 0.9995;

/**
 * Those of the chosen or only step, or else of the job. Null if the page does not have them.
 * @param {Scene} scene
 * @returns {Facts | null}
 */
export function factsOf({ job, step }) {
  const only = job.steps.length === 1 ? job.step_facts[job.steps[0].name] : null;
  return step ? (job.step_facts[step.name] ?? null) : job.totals && { ...only, ...job.totals };
}

/**
 * @param {number} value
 * @param {Key} key
 */
export function valueText(value, { unit }) {
  if (unit === "") return String(value);
  if (unit === "s") return duration(value);
  return unit === "%" ? percent(value / 100) : quantity(value, unit === "GFLOPS/W" ? "" : unit);
}

/**
 * "package + DRAM only", where no node has DC power.
 * @param {Record<string, Key>} keys
 * @param {Facts} facts
 */
function partsOnly(keys, facts) {
  const parts = ["energy_package_j", "energy_dram_j", "energy_gpu_j"].filter((key) => key in facts);
  if ("energy_node_j" in facts || parts.length === 0) return false;
  return `${parts.map((key) => keys[key].brief).join(" + ")} only, no DC power`;
}

/**
 * @param {Record<string, Key>} keys
 * @param {Facts} facts
 */
export function figureTiles(keys, facts) {
  const { energy_j, energy_coverage, power_mean_w, power_peak_w, gflops_per_watt, node_hours } = facts;
  const badge = () => qualityBadge(facts.energy_quality);
  /** @type {(label: string, value: string, ...notes: (string | false)[]) => HTMLElement} */
  const energyTile = (label, value, ...notes) =>
    tile(label, value, listed([...notes, partsOnly(keys, facts)]), badge());
  const hours = quantity(node_hours, " ");
  return [
    tile(
      keys.duration_s.label,
      duration(facts.duration_s),
      listed([
        node_hours > 0 && `${hours} node-hour${hours === "1" ? "" : "s"}`,
        facts.runs > 1 && `in ${facts.runs} runs`,
      ]),
    ),
    tile(
      keys.nodes.label,
      facts.nodes.toLocaleString("en-US"),
      facts.gpus > 0 ? counted(facts.gpus, "GPU") : "",
    ),
    energyTile(
      keys.energy_j.label,
      quantity(energy_j, "J"),
      energy_j != null && wattHours(energy_j),
      energy_coverage < FULL_COVERAGE && `covers ${percent(energy_coverage)}`,
    ),
    power_mean_w > 0 &&
      energyTile(
        keys.power_mean_w.label,
        quantity(power_mean_w, "W"),
        power_peak_w > 0 && `${keys.power_peak_w.brief} ${quantity(power_peak_w, "W")}`,
      ),
    gflops_per_watt > 0 &&
      tile(
        "Efficiency",
        quantity(gflops_per_watt),
        listed([
          keys.gflops_per_watt.label,
          facts.energy_quality !== "measured" && "only as sure as the energy",
        ]),
      ),
    ...carbonTiles(facts, badge),
  ];
}

/**
 * The gaps between samples leave out a node that stopped for good. The ledger's coverage does not.
 * @param {Facts} facts
 */
function secondsWithoutData({ gap_s = 0, energy_j, energy_coverage, node_hours }) {
  return Math.max(gap_s, energy_j != null ? (1 - energy_coverage) * node_hours * 3600 : 0);
}

/**
 * @param {Scene} scene
 * @param {Facts} facts
 * @returns {[string, Child][]}
 */
export function factRows(scene, facts) {
  const { keys } = scene.description;
  const some = (/** @type {string[]} */ ...names) =>
    listed(
      names.map(
        (key) => key in facts && `${keys[key].brief}\u00a0${unbroken(valueText(facts[key], keys[key]))}`,
      ),
    );
  const phases = phasesOf(scene)
    .filter(({ key }) => facts[key] > 0)
    .map(({ key, name, colour }) =>
      element("span", { class: "phase-share" }, swatch(colour), `${name} ${percent(facts[key])}`),
    );
  const missing = secondsWithoutData(facts);
  const nodes = String(facts.node_list ?? "");
  return [
    [scene.job.lacks_time ? "From" : keys.start_time.label, facts.start_time > 0 && date(facts.start_time)],
    [
      scene.job.lacks_time ? "To" : facts.unfinished ? "Last record" : keys.end_time.label,
      facts.start_time > 0 && date(facts.end_time),
    ],
    [
      keys.node_list.label,
      nodes.length > MOST_NODE_LIST_LETTERS ? `${nodes.slice(0, MOST_NODE_LIST_LETTERS)}…` : nodes,
    ],
    [keys.policy.label, facts.policy],
    ["EAR estimates", some("est_energy_saving_pct", "est_power_saving_pct", "est_time_penalty_pct")],
    ["Time by phase", phases.length > 0 && element("span", {}, ...phases)],
    [keys.energy_j.label, some("energy_node_j", "energy_package_j", "energy_dram_j", "energy_gpu_j")],
    [keys.energy_method.label, facts.energy_method],
    ["With the facility", facts.pue && `${wattHours(facts.facility_energy_j)} at a PUE of ${facts.pue}`],
    ["For a paper", facts.methods_sentence],
    ["Power of a node", some("node_power_mean_w", "node_power_peak_w")],
    [keys.gap_s.label, missing >= 1 && `${duration(missing)} of node time`],
    [keys.interpolated_s.label, facts.interpolated_s > 0 && `${duration(facts.interpolated_s)} of node time`],
    ["Note", facts.steps_overlap && "Steps overlap on a node, and divide its energy."],
    [keys.source.label, listed([facts.source, facts.loops > 0 && counted(facts.loops, "loop record")])],
  ];
}
