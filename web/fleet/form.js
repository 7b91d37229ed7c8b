// The form in which a range is typed.
import { byId, element, fill } from "shared/dom.js";
import { plotAxes } from "fleet/axes.js";
import { brushes, newBrushExcludes } from "fleet/view.js";

/**
 * @import { Axis } from "fleet/axes.js"
 * @import { Range } from "fleet/ranges.js"
 */

export class RangeForm {
  /** @param {(axis: Axis, range: Range | undefined) => void} set */
  constructor(set) {
    this.choice = /** @type {HTMLSelectElement} */ (byId("range-axis"));
    this.ends = ["range-low", "range-high"].map((id) => /** @type {HTMLInputElement} */ (byId(id)));
    this.shown = "";
    fill(this.choice, ...plotAxes.map(({ name, label }) => element("option", { value: name }, label)));
    this.show([...brushes().keys()][0]);
    this.choice.addEventListener("change", () => this.show());
    byId("range-form").addEventListener("submit", (event) => {
      event.preventDefault();
      const [from, to] = this.ends.map(({ valueAsNumber }, upper) =>
        Number.isNaN(valueAsNumber) ? (upper ? Infinity : -Infinity) : valueAsNumber,
      );
      const excludes = brushes().get(this.axis())?.excludes ?? newBrushExcludes();
      const range = { low: Math.min(from, to), high: Math.max(from, to), excludes };
      set(this.axis(), Number.isFinite(from) || Number.isFinite(to) ? range : undefined);
    });
  }

  axis() {
    return plotAxes[this.choice.selectedIndex];
  }

  /** @param {Axis} axis Shows its range. What is being typed stays while the range is the same. */
  show(axis = this.axis()) {
    const range = brushes().get(axis);
    const ends = [range?.low, range?.high].map((end) => (Number.isFinite(end) ? String(end) : ""));
    if (this.shown === [axis.name, ...ends].join()) return;
    this.shown = [axis.name, ...ends].join();
    this.choice.selectedIndex = plotAxes.indexOf(axis);
    byId("range-unit").textContent = axis.typing.unit;
    this.ends.forEach((input, index) => (input.value = ends[index]));
  }
}
