// The job report: a file that holds its frames, or a served page that fetches them.
import { byId, pageData } from "shared/dom.js";
import { keepFocus } from "shared/focus.js";
import { listed } from "shared/format.js";
import { installTheme } from "shared/theme.js";
import { sayLacking } from "shared/url.js";
import { Course } from "report/course.js";
import { Follower } from "report/live/follower.js";
import { drawGpuTable } from "report/gpu.js";
import { Panels } from "report/panels.js";
import { PowerCard } from "report/power.js";
import { drawRoofline } from "report/roofline.js";
import { framesIn, hasSeries, isZoomed, lacking, makeScene, onChoice } from "report/scene.js";
import { drawResolution, drawStatus } from "report/status.js";
import { drawSummary } from "report/summary.js";
import { refreshCursor } from "report/surface.js";
import { elapsedSpan } from "report/time.js";
import { drawToolbar, installToolbar } from "report/toolbar.js";
import { unpackFrame, unpackPower } from "report/unpack.js";

/** @import { Description, Frame, Row, Scene } from "report/types.js" */

/** @type {Description} */
const written = pageData();
const follower = written.frames ? null : new Follower((changed) => (changed ? draw() : drawLiveStatus()));
/** @type {Frame[]} */
let writtenFrames = [];
/** @type {Row[] | null} */
let writtenPower = null;

const course = new Course(byId("course"));
const power = new PowerCard(byId("power"));
const nodePanels = new Panels(byId("node-panels"));
const gpuPanels = new Panels(byId("gpu-panels"));

function currentScene() {
  const description = follower?.state?.description ?? written;
  if (!description.job) return null;
  const scene = makeScene(description, description.job);
  return follower?.complete(scene) ?? { ...scene, frames: framesIn(scene, writtenFrames) };
}

function drawLiveStatus() {
  drawStatus(follower?.state?.description?.job ?? null, follower);
}

/**
 * Says what was chosen and cannot be drawn.
 * @param {Scene} scene
 */
function drawAbsent({ job, metrics, node, step, positions }) {
  const empty = metrics.filter((metric) => metric.empty).map(({ name }) => name);
  const isOutside = node && step && positions.subarray(node.first, node.last + 1).every((at) => at < 0);
  const sentences = [
    empty.length > 0 && `The loop records have no values of ${empty.join(", ")}.`,
    isOutside && `Step ${step.name} has no loop records from ${node.name}.`,
  ].filter(Boolean);
  byId("absent").hidden = sentences.length === 0 || !job.has_loops;
  byId("absent").textContent = sentences.join(" ");
}

/** @param {Scene} scene */
function drawSeries(scene) {
  const gpuMetrics = scene.metrics.filter(({ device, empty }) => device === "GPU" && !empty);
  const scope = [
    scene.step && `step ${scene.step.name}`,
    isZoomed(scene) && elapsedSpan(scene, scene),
    scene.node?.name,
  ];
  byId("series").hidden = !hasSeries(scene);
  byId("series-scope").textContent = listed(scope);
  byId("series-hint").hidden = scope.some(Boolean) || !scene.job.has_loops;
  byId("gpu").hidden = gpuMetrics.length === 0 || scene.frames.length === 0;
  drawResolution(scene, follower);
  course.draw(scene);
  power.draw(scene, writtenPower);
  drawAbsent(scene);
  nodePanels.draw(
    scene,
    scene.metrics.filter(({ device }) => device !== "GPU"),
  );
  drawGpuTable(byId("gpu-devices"), scene, gpuMetrics);
  gpuPanels.draw(scene, gpuMetrics);
  drawRoofline(scene);
}

function draw() {
  const scene = currentScene();
  const { title, release } = scene?.description ?? written;
  document.title = byId("title").textContent = title;
  byId("colophon").textContent =
    `Made by earviz ${release}. Times on the axes are since the job's start. Charts by uPlot.`;
  byId("help").hidden = !scene?.job.has_loops;
  drawStatus(scene?.job ?? null, follower);
  byId("toolbar").hidden ||= !scene;
  for (const section of document.querySelectorAll("section")) section.hidden ||= !scene;
  if (!scene) return;
  // Parts are empty for a moment while they are rebuilt, which must not move the page.
  document.body.style.minHeight = `${document.body.offsetHeight}px`;
  keepFocus(() => {
    drawSummary(scene, currentScene);
    drawSeries(scene);
    drawToolbar(scene);
  });
  sayLacking(lacking(scene));
  refreshCursor();
  document.body.style.minHeight = "";
}

installTheme(byId("theme"), (printing) => {
  document.body.classList.toggle("printing", printing);
  draw();
});
installToolbar(currentScene);
writtenFrames = await Promise.all((written.frames ?? []).map(unpackFrame));
if (written.power) writtenPower = await unpackPower(written.power);
onChoice(() => {
  draw();
  follower?.wake();
});
draw();

let drawnWidth = document.body.clientWidth;
new ResizeObserver(() => {
  if (document.body.clientWidth !== drawnWidth) requestAnimationFrame(draw);
  drawnWidth = document.body.clientWidth;
}).observe(document.body);

follower?.run();
