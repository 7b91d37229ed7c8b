// The Summary part: headline figures, findings, facts and the table of steps.
import { byId, element, fill } from "shared/dom.js";
import { qualityBadge } from "shared/energy.js";
import { jumpTo } from "shared/focus.js";
import { NO_VALUE, counted, date, listed, quantity } from "shared/format.js";
import { showFinding } from "report/course.js";
import { factRows, factsOf, figureTiles, valueText } from "report/facts.js";
import { findingsTile, remarks } from "report/judgement.js";
import { chooseStep } from "report/scene.js";
import { elapsedSpan } from "report/time.js";

/** @import { Finding, Scene } from "report/types.js" */

/** What the part shows now. It is left alone while that holds, so that its scrolling stays. */
let drawn = "";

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
    jumpTo(byId(finding.places[0][2] >= 0 && !byId("gpu").hidden ? "gpu" : "series"));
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

/** @param {string} key */
const columnClass = (key) => (key === "nodes" || key === "gflops_per_watt" ? "number wide-only" : "number");

/**
 * @param {Scene} scene
 * @param {() => Scene | null} currentScene
 */
function stepTable(scene, currentScene) {
  const { keys } = scene.description;
  const rows = scene.job.steps.map(({ name }) => {
    const facts = scene.job.step_facts[name];
    const pressed = name === scene.step?.name;
    const click = () => chooseStep(currentScene() ?? scene, pressed ? null : name);
    const attributes = {
      type: "button",
      "aria-pressed": String(pressed),
      "data-focus": `step ${name}`,
      click,
    };
    return element(
      "tr",
      {},
      element("td", {}, element("button", attributes, name)),
      element("td", { class: "free-text wide-only" }, facts?.job_name ?? ""),
      ...STEP_COLUMNS.map((key) =>
        element("td", { class: columnClass(key) }, facts ? valueText(facts[key], keys[key]) : NO_VALUE),
      ),
      element("td", {}, qualityBadge(facts?.energy_quality)),
    );
  });
  const headings = STEP_COLUMNS.map((key) =>
    element("th", { class: columnClass(key) }, key === "gflops_per_watt" ? keys[key].unit : keys[key].label),
  );
  const head = element(
    "tr",
    {},
    element("th", {}, keys.step_id.label),
    element("th", { class: "wide-only" }, keys.job_name.label),
    ...headings,
    element("th", {}, keys.energy_quality.label),
  );
  const body = element("tbody");
  for (const row of rows) body.append(row);
  return element("table", {}, element("thead", {}, head), body);
}

/** @param {Scene} scene */
function scopeText(scene) {
  const { job, step } = scene;
  if (step) return `step ${step.name}`;
  if (job.selection) return "of the selection";
  return job.steps.length > 1 ? "all steps" : "";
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
  byId("selection").hidden = !job.selection;
  byId("selection").textContent =
    `A selection, not the whole job: only ${job.selection}. Every figure is of that part alone.`;
  byId("summary").hidden = false;
  byId("summary").classList.toggle("pending", !job.totals);
  if (!job.totals) return fill(byId("summary-scope"), "is being worked out…");
  const { user, account, start_time } = job.totals;
  byId("byline").textContent = listed([
    user && `User ${user}`,
    account && `account ${account}`,
    start_time > 0 && date(job.zero / 1000),
  ]);
  byId("summary").classList.toggle("few-findings", findings.length < 2);
  byId("summary-scope").textContent = scopeText(scene);
  const facts = factsOf(scene);
  const remark = (/** @type {string} */ text) => element("p", { class: "muted" }, text);
  fill(
    byId("tiles"),
    ...(facts ? figureTiles(scene.description.keys, facts) : []),
    findingsTile(scene, facts),
  );
  /** @type {ReturnType<typeof factRows>} */
  const rows = facts
    ? factRows(scene, facts)
    : [
        [
          "Note",
          `This page has the figures of ${counted(Object.keys(job.step_facts).length, "step")} only. Use -s ${step?.name} for this one.`,
        ],
      ];
  fill(
    byId("facts"),
    ...rows.flatMap(([label, value]) =>
      value ? [element("div", {}, element("dt", {}, label), element("dd", {}, value))] : [],
    ),
  );
  fill(
    byId("findings"),
    ...findings.map((finding) => findingItem(scene, finding, currentScene)),
    ...remarks(scene, facts).map(remark),
  );
  byId("steps").hidden = job.steps.length < 2;
  fill(byId("steps"), stepTable(scene, currentScene));
}
