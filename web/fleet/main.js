// The fleet page: draws the overview once, and the rest whenever the view changes.
import { byId, element, fill } from "shared/dom.js";
import { installTheme } from "shared/theme.js";
import { Colours, LABELLERS } from "fleet/colours.js";
import { drawColumns } from "fleet/columns.js";
import { findGroup } from "fleet/model.js";
import { drawOverview } from "fleet/overview.js";
import { Plot } from "fleet/plot.js";
import { drawTree, markOpenNodes } from "fleet/tree.js";
import { changeView, colourBy, onViewChange, openKeys, plotKey } from "fleet/view.js";

const plot = new Plot();
const colourChoices = ["colour", "plot-colour"].map((id) => /** @type {HTMLSelectElement} */ (byId(id)));
let treeWidth = 0;
let scrolledTo = 0;

function drawTreeIfResized() {
  if (byId("tree").clientWidth !== treeWidth) drawTree(byId("tree"));
  treeWidth = byId("tree").clientWidth;
  markOpenNodes(byId("tree"), openKeys());
}

/** @param {boolean} plotting */
function switchTo(plotting) {
  if (byId("plot").hidden !== plotting) return;
  if (plotting) scrolledTo = scrollY;
  byId("plot").hidden = !plotting;
  byId("overview").hidden = plotting;
  byId(plotting ? "close-plot" : "open-plot").focus({ preventScroll: true });
  scrollTo(0, plotting ? 0 : scrolledTo);
}

function draw() {
  for (const choice of colourChoices) choice.value = colourBy();
  const plotted = findGroup(plotKey() ?? "");
  switchTo(plotted !== undefined);
  if (plotted) return plot.show(plotted, colourBy());
  plot.lines.stop();
  const groups = openKeys().flatMap((key) => findGroup(key) ?? []);
  const colours = new Colours(
    colourBy(),
    groups.map(({ jobs }) => jobs),
  );
  colours.drawLegend(byId("legend"));
  drawColumns(byId("columns"), groups, colours);
  drawTreeIfResized();
}

for (const choice of colourChoices) {
  fill(choice, ...Object.keys(LABELLERS).map((name) => element("option", {}, name)));
  choice.addEventListener("change", () => changeView({ colour: choice.value }));
}
byId("open-plot").addEventListener("click", () => changeView({ plot: "b0" }));
byId("close-plot").addEventListener("click", () => changeView({ plot: null }));
addEventListener("keydown", ({ key }) => key === "Escape" && plotKey() && changeView({ plot: null }));
addEventListener("resize", () => (byId("plot").hidden ? drawTreeIfResized() : plot.layOut()));
installTheme(byId("theme"), draw);
onViewChange(draw);
drawOverview();
draw();
