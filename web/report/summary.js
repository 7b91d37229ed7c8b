// The Summary part: headline figures, findings, facts and the table of steps.
import { byId, element, fill, swatch, tile } from "shared/dom.js";
import { NO_VALUE, counted, date, duration, percent, quantity } from "shared/format.js";
import { phasesOf, showFinding } from "report/course.js";
import { choose } from "report/scene.js";
import { elapsedSpan } from "report/time.js";

/** @import { Facts, Finding, Key, Scene } from "report/types.js" */
/** @import { Child } from "shared/dom.js" */

const JOULES_PER_WH = 3600;
const MOST_NODE_LIST_LETTERS = 160;

/** What the part shows now. It is left alone while that holds, so that focus and scrolling stay. */
let drawn = "";

/** @param {(string | false | undefined)[]} parts */
const listed = (parts) => parts.filter(Boolean).join(" · ");

/**
 * @param {number} value
 * @param {Key} key
 */
function valueText(value, { unit }) {
  if (unit === "") return String(value);
  if (unit === "s") return duration(value);
  return unit === "%" ? percent(value / 100) : quantity(value, unit === "GFLOPS/W" ? "" : unit);
}

/**
 * @param {Record<string, Key>} keys
 * @param {Facts} facts
 * @param {Finding[]} findings
 * @param {number} count
 */
function tiles(keys, facts, findings, count) {
  const { energy_j, energy_coverage, power_peak_w, gflops_per_watt } = facts;
  const energyNote = [
    energy_j != null && quantity(energy_j / JOULES_PER_WH, "Wh"),
    energy_coverage < 0.9995 && `covers ${percent(energy_coverage)}`,
    energy_j != null && !("energy_node_j" in facts) && "no DC power",
  ];
  const powerNote = power_peak_w > 0 ? `${keys.power_peak_w.brief} ${quantity(power_peak_w, "W")}` : "";
  const dearest = findings[0]?.energy_j;
  return [
    tile(
      keys.duration_s.label,
      duration(facts.duration_s),
      facts.node_hours >= 0.005
        ? `${facts.node_hours.toLocaleString("en-US", { maximumFractionDigits: facts.node_hours < 10 ? 2 : 0 })} node-hours`
        : "",
    ),
    tile(
      keys.nodes.label,
      facts.nodes.toLocaleString("en-US"),
      facts.gpus > 0 ? counted(facts.gpus, "GPU") : "",
    ),
    tile(keys.energy_j.label, quantity(energy_j, "J"), listed(energyNote)),
    facts.power_mean_w > 0 && tile(keys.power_mean_w.label, quantity(facts.power_mean_w, "W"), powerNote),
    gflops_per_watt > 0 && tile("Efficiency", quantity(gflops_per_watt), keys.gflops_per_watt.label),
    tile(
      "Findings",
      String(count),
      dearest ? `${count > 1 ? "the worst" : "it"} costs ${quantity(dearest, "J")}` : "",
    ),
  ];
}

/**
 * @param {Scene} scene
 * @param {Facts} facts
 * @returns {[string, Child][]}
 */
function factRows(scene, facts) {
  const { keys } = scene.description;
  const some = (/** @type {string[]} */ ...names) =>
    listed(
      names.map(
        (key) =>
          key in facts &&
          `${keys[key].brief}\u00a0${valueText(facts[key], keys[key]).replace(" ", "\u00a0")}`,
      ),
    );
  const phases = phasesOf(scene)
    .filter(({ key }) => facts[key] > 0)
    .map(({ key, name, colour }) =>
      element("span", { class: "phase-share" }, swatch(colour), `${name} ${percent(facts[key])}`),
    );
  const nodes = String(facts.node_list ?? "");
  return [
    [keys.start_time.label, facts.start_time > 0 && date(facts.start_time)],
    [facts.unfinished ? "Last record" : keys.end_time.label, facts.start_time > 0 && date(facts.end_time)],
    [
      keys.node_list.label,
      nodes.length > MOST_NODE_LIST_LETTERS ? `${nodes.slice(0, MOST_NODE_LIST_LETTERS)}…` : nodes,
    ],
    [keys.policy.label, facts.policy],
    ["EAR estimates", some("est_energy_saving_pct", "est_power_saving_pct", "est_time_penalty_pct")],
    ["Time by phase", phases.length > 0 && element("span", {}, ...phases)],
    [keys.energy_j.label, some("energy_node_j", "energy_package_j", "energy_dram_j", "energy_gpu_j")],
    [keys.energy_method.label, facts.energy_method],
    ["Power of a node", some("node_power_mean_w", "node_power_peak_w")],
    [keys.gap_s.label, facts.gap_s > 0 && `${duration(facts.gap_s)} of node time`],
    [keys.interpolated_s.label, facts.interpolated_s > 0 && `${duration(facts.interpolated_s)} of node time`],
    ["Note", facts.steps_overlap && "Steps overlap on a node, so their energies may count it twice."],
    [keys.source.label, listed([facts.source, facts.loops > 0 && counted(facts.loops, "loop record")])],
  ];
}

/**
 * @param {Scene} scene
 * @param {Finding} finding
 * @param {() => Scene | null} currentScene
 */
function findingItem(scene, finding, currentScene) {
  const step =
    scene.job.steps.length > 1 && `step ${scene.job.steps.find(({ id }) => id === finding.step)?.name}`;
  const click = () => {
    showFinding(currentScene() ?? scene, finding);
    byId(finding.places[0][2] >= 0 && !byId("gpu").hidden ? "gpu" : "series").scrollIntoView();
  };
  return element(
    "button",
    { type: "button", "data-code": finding.code, disabled: !scene.job.has_loops, click },
    element(
      "span",
      { class: "finding-head" },
      element("strong", {}, finding.title),
      element("small", { class: "muted" }, listed([step, elapsedSpan(scene, finding)])),
      finding.energy_j !== null &&
        element("span", { class: "badge warning" }, quantity(finding.energy_j, "J")),
    ),
    element("span", {}, finding.text),
    element("span", { class: "muted" }, element("b", {}, "Try: "), finding.advice),
    element("small", { class: "muted" }, element("b", {}, "Cost: "), finding.method),
  );
}

const STEP_COLUMNS = ["nodes", "duration_s", "energy_j", "power_mean_w", "gflops_per_watt"];

/** @param {Scene} scene */
function stepTable({ description: { keys }, job, step: chosen }) {
  const rows = job.steps.map(({ name }) => {
    const facts = job.step_facts[name];
    const pressed = name === chosen?.name;
    const click = () => choose({ step: pressed ? null : name, zoom: null });
    return element(
      "tr",
      {},
      element("td", {}, element("button", { type: "button", "aria-pressed": String(pressed), click }, name)),
      element("td", {}, facts?.job_name ?? ""),
      ...STEP_COLUMNS.map((key) =>
        element("td", { class: "number" }, facts ? valueText(facts[key], keys[key]) : NO_VALUE),
      ),
    );
  });
  const headings = STEP_COLUMNS.map((key) =>
    element("th", { class: "number" }, key === "gflops_per_watt" ? keys[key].unit : keys[key].label),
  );
  const head = element(
    "tr",
    {},
    element("th", {}, keys.step_id.label),
    element("th", {}, keys.job_name.label),
    ...headings,
  );
  const body = element("tbody");
  for (const row of rows) body.append(row);
  return element("table", {}, element("thead", {}, head), body);
}

/**
 * @param {Scene} scene
 * @param {() => Scene | null} currentScene
 */
export function drawSummary(scene, currentScene) {
  const { job, step, findings } = scene;
  const key = JSON.stringify([step?.name, job.totals, job.steps.length, job.has_loops, job.finding_count]);
  if (key === drawn) return;
  drawn = key;
  byId("summary").hidden = false;
  byId("summary").classList.toggle("pending", !job.totals);
  if (!job.totals) return fill(byId("summary-scope"), "is being worked out…");
  const stepFacts = step
    ? job.step_facts[step.name]
    : job.steps.length === 1
      ? job.step_facts[job.steps[0].name]
      : null;
  const facts = stepFacts ?? job.totals;
  const count = step ? findings.length : job.finding_count;
  const { user, account, start_time } = job.totals;
  byId("byline").textContent = listed([
    user && `User ${user}`,
    account && `account ${account}`,
    start_time > 0 && date(start_time),
  ]);
  byId("summary").classList.toggle("few-findings", findings.length < 2);
  byId("summary-scope").textContent =
    step && stepFacts ? `step ${step.name}` : job.steps.length > 1 ? "all steps" : "";
  fill(byId("tiles"), ...tiles(scene.description.keys, facts, findings, count));
  fill(
    byId("facts"),
    ...factRows(scene, facts).flatMap(([label, value]) =>
      value ? [element("div", {}, element("dt", {}, label), element("dd", {}, value))] : [],
    ),
  );
  const buttons = () => [...byId("summary").querySelectorAll("button")];
  const focused = buttons().findIndex((button) => button === document.activeElement);
  const remark = (/** @type {string} */ text) => element("p", { class: "muted" }, text);
  fill(
    byId("findings"),
    ...findings.map((finding) => findingItem(scene, finding, currentScene)),
    count > findings.length &&
      remark(`And ${count - findings.length} cheaper ones, which --format summary lists.`),
    facts.too_short_to_judge
      ? remark(
          `This run is too short, or has too few records, to judge ${count > 0 ? "the rest of " : ""}its behaviour.`,
        )
      : count === 0 && remark("No fault or waste was found."),
  );
  byId("steps").hidden = job.steps.length < 2;
  fill(byId("steps"), stepTable(scene));
  buttons()[focused]?.focus({ preventScroll: true });
}
