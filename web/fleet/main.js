// The fleet page: draws the overview once, and the rest whenever the view changes.
import { byId, element, fill } from "shared/dom.js";
import { keepFocus } from "shared/focus.js";
import { installTheme } from "shared/theme.js";
import { sayLacking } from "shared/url.js";
import { Colours, LABELLERS } from "fleet/colours.js";
import { drawColumns } from "fleet/columns.js";
import { lackingOrder } from "fleet/list.js";
import { drawOverview } from "fleet/overview.js";
import { Plot } from "fleet/plot.js";
import { drawRankings } from "fleet/tables.js";
import { drawTree, markOpenNodes } from "fleet/tree.js";
import {
  changeView,
  colourBy,
  lackingThings,
  onViewChange,
  openGroups,
  openPlot,
  plottedGroup,
} from "fleet/view.js";

/** Pictures are laid out this wide for printing, and then scaled to the paper. */
const PRINT_WIDTH_PX = 1000;

const plot = new Plot();
const colourChoices = ["colour", "plot-colour"].map((id) => /** @type {HTMLSelectElement} */ (byId(id)));
let printing = false;
let treeWidth = 0;
let scrolledTo = 0;
/** The data-focus of the button that opened the plot. */
let opener = "";

function drawTreeIfResized() {
  const width = printing ? PRINT_WIDTH_PX : byId("tree").clientWidth;
  if (width !== treeWidth) drawTree(byId("tree"), width);
  treeWidth = width;
  markOpenNodes(
    byId("tree"),
    openGroups().map(({ key }) => key),
  );
}

function drawGroups() {
  plot.lines.stop();
  const groups = openGroups();
  const colours = new Colours(
    colourBy(),
    groups.map(({ jobs }) => jobs),
  );
  colours.drawLegend(byId("legend"));
  drawRankings(byId("cluster-ranking"), byId("user-ranking"), printing);
  drawColumns(byId("columns"), groups, colours);
  drawTreeIfResized();
}

function drawView() {
  for (const choice of colourChoices) choice.value = colourBy();
  sayLacking([...lackingThings(), lackingOrder()]);
  const plotted = plottedGroup();
  const switches = byId("plot").hidden === Boolean(plotted);
  if (switches && plotted) {
    scrolledTo = scrollY;
    opener = document.activeElement?.getAttribute("data-focus") ?? "";
  }
  byId("plot").hidden = !plotted;
  byId("overview").hidden = Boolean(plotted);
  if (plotted) plot.show(plotted, printing ? PRINT_WIDTH_PX : undefined);
  else drawGroups();
  if (!switches) return;
  const returnTo = /** @type {HTMLElement | null} */ (
    document.querySelector(`[data-focus="${CSS.escape(opener)}"]`)
  );
  scrollTo(0, plotted ? 0 : scrolledTo);
  (plotted ? byId("close-plot") : (returnTo ?? byId("open-plot"))).focus();
}

const draw = () => keepFocus(drawView);

for (const choice of colourChoices) {
  fill(choice, ...Object.keys(LABELLERS).map((name) => element("option", {}, name)));
  choice.addEventListener("change", () => changeView({ colour: choice.value }));
}
byId("open-plot").addEventListener("click", () => openPlot("b0"));
byId("close-plot").addEventListener("click", () => openPlot(null));
addEventListener("keydown", ({ key, target }) => {
  if (key === "Escape" && plottedGroup() && !(target instanceof HTMLInputElement)) openPlot(null);
});
addEventListener("resize", () => (byId("plot").hidden ? keepFocus(drawTreeIfResized) : draw()));
installTheme(byId("theme"), (isPrinting) => {
  printing = isPrinting;
  draw();
});
onViewChange(draw);
drawOverview();
draw();
