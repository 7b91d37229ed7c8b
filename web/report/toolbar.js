// The controls above the charts. New data must not disturb one that is in use, so each is rebuilt only when
// what it offers has changed.
import { byId, element, fill } from "shared/dom.js";
import { installMenu, jumpTo } from "shared/focus.js";
import { setNotice } from "shared/notices.js";
import { choose, chooseStep, hasSeries, isZoomed, zoomBy } from "report/scene.js";
import { elapsedSpan } from "report/time.js";

/** @import { Metric, Scene } from "report/types.js" */

const stepMenu = /** @type {HTMLSelectElement} */ (byId("step"));
const aggregateMenu = /** @type {HTMLSelectElement} */ (byId("aggregate"));
const nodeField = /** @type {HTMLInputElement} */ (byId("node"));
const metricMenu = /** @type {HTMLDetailsElement} */ (byId("metric-menu"));
const metricBoxes = () => [...metricMenu.querySelectorAll("input")];
const jumps = [...byId("toolbar").querySelectorAll("button[data-jump]")].map((button) => ({
  button,
  section: byId(button.getAttribute("data-jump") ?? ""),
}));

/**
 * @param {HTMLElement} parent
 * @param {string[]} offer
 * @param {() => HTMLElement[]} build
 */
function rebuild(parent, offer, build) {
  const key = `${offer.length} ${offer.slice(0, 200)}`;
  if (parent.dataset.offer !== key) fill(parent, ...build());
  parent.dataset.offer = key;
}

/** @param {string | null} name null or "" takes the notice away */
function sayUnknownNode(name) {
  setNotice("node", name ? `This page has no node “${name}”.` : null, { closable: true });
}

/** @param {() => Scene | null} currentScene */
export function installToolbar(currentScene) {
  const withScene = (/** @type {(scene: Scene) => void} */ action) => () => {
    const scene = currentScene();
    if (scene) action(scene);
  };
  for (const { button, section } of jumps) button.addEventListener("click", () => jumpTo(section));
  stepMenu.addEventListener(
    "change",
    withScene((scene) => chooseStep(scene, stepMenu.value || null)),
  );
  aggregateMenu.addEventListener("change", () => choose({ aggregate: aggregateMenu.value }));
  nodeField.addEventListener(
    "input",
    withScene(({ job }) => {
      if (nodeField.value === "" || job.nodes.includes(nodeField.value))
        choose({ node: nodeField.value || null }, { gesture: "node" });
      sayUnknownNode(job.nodes.some((name) => name.startsWith(nodeField.value)) ? null : nodeField.value);
    }),
  );
  nodeField.addEventListener(
    "change",
    withScene(({ job }) => sayUnknownNode(job.nodes.includes(nodeField.value) ? null : nodeField.value)),
  );
  metricMenu.addEventListener("change", () =>
    choose({
      metrics: metricBoxes()
        .filter((box) => box.checked)
        .map((box) => box.value),
    }),
  );
  installMenu(metricMenu);
  byId("zoom-in").addEventListener(
    "click",
    withScene((scene) => zoomBy(scene, 1 / 2)),
  );
  byId("zoom-out").addEventListener(
    "click",
    withScene((scene) => zoomBy(scene, 2)),
  );
  byId("zoom-reset").addEventListener("click", () => choose({ zoom: null, node: null }));
}

/** @param {Metric} metric */
function metricBox({ name, label }) {
  return element("label", { title: name }, element("input", { type: "checkbox", value: name }), label);
}

/**
 * Call it after the sections were drawn.
 * @param {Scene} scene
 */
export function drawToolbar(scene) {
  const { job } = scene;
  byId("toolbar").hidden = !job.has_loops && job.steps.length < 2;
  for (const { button, section } of jumps) button.toggleAttribute("hidden", section.hidden);
  for (const control of document.querySelectorAll(".for-series"))
    control.toggleAttribute("hidden", !job.has_loops);
  byId("zoom").hidden = !hasSeries(scene);

  const steps = job.steps.map(({ name }) => name);
  byId("step-control").hidden = steps.length < 2;
  rebuild(stepMenu, steps, () => [new Option("all", ""), ...steps.map((name) => new Option(name))]);
  if (stepMenu.value !== (scene.step?.name ?? "")) stepMenu.value = scene.step?.name ?? "";

  rebuild(byId("node-names"), job.nodes, () => job.nodes.map((name) => new Option(name)));
  // Text that is being typed stays, unless the node was changed by other means, such as Back.
  const node = scene.node?.name ?? "";
  if (document.activeElement !== nodeField || nodeField.dataset.drawn !== node) {
    if (nodeField.value !== node) sayUnknownNode(null);
    nodeField.value = nodeField.dataset.drawn = node;
  }

  rebuild(
    byId("metrics"),
    job.metrics.map(({ name }) => name),
    () => job.metrics.map(metricBox),
  );
  for (const box of metricBoxes()) box.checked = scene.metrics.some(({ name }) => name === box.value);
  if (aggregateMenu.value !== scene.choice.aggregate) aggregateMenu.value = scene.choice.aggregate;

  byId("window").textContent = elapsedSpan(scene, scene);
  byId("zoom-out").toggleAttribute("disabled", !isZoomed(scene));
  byId("zoom-reset").toggleAttribute("disabled", !isZoomed(scene) && !scene.node);
}
