// The condensed tree. A branch stands at the distance where it splits or dissolves, so lower is denser.
import { element } from "shared/dom.js";
import { counted } from "shared/format.js";
import { hideTooltip, showTooltip } from "shared/tooltip.js";
import { branchKey, branchTitle } from "fleet/groups.js";
import { NOISE, data } from "fleet/model.js";
import { toggleColumn } from "fleet/view.js";

const HEIGHT = 380;
const MARGIN = { top: 36, right: 24, bottom: 52, left: 84 };
const ROOT_RADIUS = 28;
const LEAST_LEAF_PX = 22;

/** @typedef {d3.HierarchyPointNode<number>} TreeNode */

/** @param {number} index */
const radius = (index) => Math.max(4, ROOT_RADIUS * Math.sqrt(data.branches[index].size / data.jobs.length));

/** @param {number} width the least; a tree of many leaves takes more */
function layOut(width) {
  const children = d3.group(d3.range(1, data.branches.length), (index) => data.branches[index].parent);
  const root = d3.hierarchy(0, (index) => children.get(index));
  const fullWidth = Math.max(width, root.leaves().length * LEAST_LEAF_PX + MARGIN.left + MARGIN.right);
  /** @type {d3.ClusterLayout<number>} */
  const layout = d3.cluster();
  layout.size([fullWidth - MARGIN.left - MARGIN.right, 1]).separation(() => 1);
  return { nodes: layout(root).descendants(), fullWidth };
}

/** Identical jobs dissolve only at distance 0, which the scale's foot stands for. */
function distanceScale() {
  const [least = 0.1, most = 1] = d3.extent(data.branches, (branch) => branch.death || null);
  const foot = data.branches.some((branch) => branch.death === 0) ? least / 2 : least;
  return d3.scaleLog([most, Math.min(foot, most / 2)], [MARGIN.top, HEIGHT - MARGIN.bottom]).clamp(true);
}

/**
 * @param {Element} target
 * @param {number} index
 */
function explain(target, index) {
  const { right, bottom } = target.getBoundingClientRect();
  const { size, description } = data.branches[index];
  const heading = element("strong", {}, `${branchTitle(index)}: ${counted(size, "job")}`);
  showTooltip(right - 8, bottom - 8, heading, element("div", {}, description));
}

/**
 * @param {d3.Selection<SVGGElement, TreeNode, SVGGElement, unknown>} nodes
 */
function makeOperable(nodes) {
  nodes
    .attr("role", "button")
    .attr("tabindex", 0)
    .attr("data-key", ({ data: index }) => branchKey(index))
    .attr("data-focus", ({ data: index }) => `node ${index}`)
    .attr("aria-label", ({ data: index }) => {
      const { size, description } = data.branches[index];
      return `${branchTitle(index)}, ${counted(size, "job")}. ${description}`;
    })
    .on("click", (_, node) => toggleColumn(branchKey(node.data)))
    .on("keydown", (event, node) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      toggleColumn(branchKey(node.data));
    })
    .on("pointerenter focus", (event, node) =>
      explain(/** @type {Element} */ (event.currentTarget), node.data),
    )
    .on("pointerleave blur", hideTooltip);
}

/**
 * @param {HTMLElement} container
 * @param {number} width the container's
 */
export function drawTree(container, width) {
  const { nodes, fullWidth } = layOut(width - 34);
  const scale = distanceScale();
  const x = (/** @type {TreeNode} */ node) => MARGIN.left + node.x;
  const y = (/** @type {TreeNode} */ node) => scale(Math.max(data.branches[node.data].death, 1e-9));
  const svg = d3.create("svg").attr("width", fullWidth).attr("height", HEIGHT).attr("role", "group");
  svg.attr("viewBox", [0, 0, fullWidth, HEIGHT]).attr("aria-label", "The cluster tree");
  svg
    .append("g")
    .attr("class", "grid")
    .attr("transform", `translate(${MARGIN.left - 30},0)`)
    .call(
      d3
        .axisLeft(scale)
        .ticks(6, "~g")
        .tickSize(MARGIN.left - 30 - fullWidth),
    );
  svg
    .append("text")
    .attr("class", "caption")
    .attr("transform", `translate(12,${HEIGHT / 2}) rotate(-90)`)
    .text("← denser      distance between jobs      sparser →");
  svg
    .append("g")
    .selectAll("path")
    .data(nodes.slice(1))
    .join("path")
    .attr("class", (node) =>
      data.branches[node.parent?.data ?? 0].cluster === NOISE ? "edge" : "edge inner",
    )
    .attr("stroke-width", (node) => Math.max(1, radius(node.data) / 5))
    .attr("d", (node) => `M${x(node.parent ?? node)},${y(node.parent ?? node)}H${x(node)}V${y(node)}`);

  const marked = new Set(data.marked.map(({ cluster }) => `c${cluster}`));
  /** @type {d3.Selection<SVGGElement, TreeNode, SVGGElement, unknown>} */
  const groups = svg
    .append("g")
    .selectAll()
    .data(d3.sort(nodes, (node) => node.data))
    .enter()
    .append("g");
  groups
    .attr("class", "node")
    .classed("selected", (node) => data.branches[node.data].selected)
    .classed("inner", (node) => data.branches[node.data].cluster !== NOISE)
    .attr("transform", (node) => `translate(${x(node)},${y(node)})`)
    .call(makeOperable);
  const size = (/** @type {TreeNode} */ node) => radius(node.data);
  groups
    .append("circle")
    .attr("class", "halo")
    .attr("r", (node) => size(node) + 4);
  groups.append("circle").attr("class", "body").attr("r", size);
  groups
    .filter((node) => data.branches[node.data].selected)
    .append("text")
    .attr("y", (node) => (node.children ? 4 : size(node) + 17))
    .attr("x", (node) => (node.children && size(node) < 10 ? size(node) + 13 : 0))
    .attr("class", (node) => (node.children && size(node) >= 10 ? "within" : null))
    .text((node) => `${marked.has(branchKey(node.data)) ? "★" : ""}${data.branches[node.data].cluster}`);
  container.replaceChildren(/** @type {SVGSVGElement} */ (svg.node()));
}

/**
 * @param {HTMLElement} container
 * @param {string[]} keys
 */
export function markOpenNodes(container, keys) {
  for (const node of container.querySelectorAll(".node"))
    node.setAttribute("aria-pressed", String(keys.includes(node.getAttribute("data-key") ?? "")));
}
