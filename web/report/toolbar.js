// The controls above the charts. New data must not disturb one that is in use, so each is rebuilt only when
// what it offers has changed.
import { byId, element, fill } from "shared/dom.js";
import { choose, isZoomed, zoomBy } from "report/scene.js";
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

/** @param {() => Scene | null} currentScene */
export function installToolbar(currentScene) {
  const withScene = (/** @type {(scene: Scene) => void} */ action) => () => {
    const scene = currentScene();
    if (scene) action(scene);
  };
  for (const { button, section } of jumps) button.addEventListener("click", () => section.scrollIntoView());
  stepMenu.addEventListener("change", () => choose({ step: stepMenu.value || null, zoom: null }));
  aggregateMenu.addEventListener("change", () => choose({ aggregate: aggregateMenu.value }));
  nodeField.addEventListener(
    "input",
    withScene(({ job }) => {
      if (nodeField.value === "" || job.nodes.includes(nodeField.value))
        choose({ node: nodeField.value || null });
    }),
  );
  metricMenu.addEventListener("change", () =>
    choose({
      metrics: metricBoxes()
        .filter((box) => box.checked)
        .map((box) => box.value),
    }),
  );
  metricMenu.addEventListener("keydown", (event) => event.key === "Escape" && (metricMenu.open = false));
  addEventListener(
    "pointerdown",
    (event) => event.composedPath().includes(metricMenu) || (metricMenu.open = false),
  );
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

  const steps = job.steps.map(({ name }) => name);
  byId("step-control").hidden = steps.length < 2;
  rebuild(stepMenu, steps, () => [new Option("all", ""), ...steps.map((name) => new Option(name))]);
  if (stepMenu.value !== (scene.step?.name ?? "")) stepMenu.value = scene.step?.name ?? "";

  rebuild(byId("node-names"), job.nodes, () => job.nodes.map((name) => new Option(name)));
  if (document.activeElement !== nodeField) nodeField.value = scene.node?.name ?? "";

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
