// The job report: a file that holds its frames, or a served page that fetches them.
import { byId, pageData } from "shared/dom.js";
import { installTheme } from "shared/theme.js";
import { Course } from "report/course.js";
import { Follower } from "report/follower.js";
import { drawGpuTable } from "report/gpu.js";
import { Panels } from "report/panels.js";
import { drawRoofline } from "report/roofline.js";
import { framesIn, isZoomed, makeScene, onChoice } from "report/scene.js";
import { drawResolution, drawStatus } from "report/status.js";
import { drawSummary } from "report/summary.js";
import { refreshCursor } from "report/surface.js";
import { elapsedSpan } from "report/time.js";
import { drawToolbar, installToolbar } from "report/toolbar.js";
import { unpackFrame } from "report/unpack.js";

/** @import { Description, Frame, Scene } from "report/types.js" */

/** @type {Description} */
const written = pageData();
const follower = written.frames ? null : new Follower();
/** @type {Frame[]} */
let writtenFrames = [];

const course = new Course(byId("course"));
const nodePanels = new Panels(byId("node-panels"));
const gpuPanels = new Panels(byId("gpu-panels"));

function currentScene() {
  const description = follower?.description ?? written;
  if (!description.job) return null;
  const scene = makeScene(description, description.job);
  const { frames, nodeFrames } = follower?.framesFor(scene) ?? { frames: writtenFrames, nodeFrames: [] };
  return { ...scene, frames: framesIn(scene, frames), nodeFrames };
}

/** @param {Scene} scene */
function drawSeries(scene) {
  const gpuMetrics = scene.metrics.filter(({ device }) => device === "GPU");
  const scope = [
    scene.step && `step ${scene.step.name}`,
    isZoomed(scene) && elapsedSpan(scene, scene),
    scene.node?.name,
  ];
  byId("series").hidden = !scene.job.has_loops;
  byId("series-scope").textContent = scope.filter(Boolean).join(" · ");
  byId("series-hint").hidden = scope.some(Boolean);
  byId("gpu").hidden = gpuMetrics.length === 0 || scene.frames.length === 0;
  drawResolution(scene, follower !== null);
  course.draw(scene);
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
  if (!scene) return;
  // Parts are empty for a moment while they are rebuilt, which must not move the page.
  document.body.style.minHeight = `${document.body.offsetHeight}px`;
  drawSummary(scene, currentScene);
  drawSeries(scene);
  drawToolbar(scene);
  refreshCursor();
  document.body.style.minHeight = "";
}

installTheme(byId("theme"), (printing) => {
  document.body.classList.toggle("printing", printing);
  draw();
});
installToolbar(currentScene);
writtenFrames = await Promise.all((written.frames ?? []).map(unpackFrame));
onChoice(() => {
  draw();
  follower?.wake(currentScene());
});
draw();

let drawnWidth = document.body.clientWidth;
new ResizeObserver(() => {
  if (document.body.clientWidth !== drawnWidth) requestAnimationFrame(draw);
  drawnWidth = document.body.clientWidth;
}).observe(document.body);

follower?.run(currentScene, (changed) =>
  changed ? draw() : drawStatus(follower.description?.job ?? null, follower),
);
