// The spread of access sizes in a group of jobs, for reads and for writes.
import { element } from "shared/dom.js";
import { percent } from "shared/format.js";
import { data, remember } from "fleet/model.js";

/**
 * Each job counts alike, however many accesses it made.
 * @param {number[]} jobs
 */
export function accessSizes(jobs) {
  const limits = data.access_size_limits ?? [];
  const shares = remember(jobs, accessSizes, () =>
    d3.range(2 * limits.length).map((bin) => d3.mean(jobs, (job) => data.access_shares[job][bin])),
  );
  if (shares.every((share) => share === undefined))
    return [element("p", { class: "muted" }, "The rows hold no access sizes.")];
  /** @param {number | undefined} share */
  const cells = (share) => [
    element("span", {}, element("i", { style: `width: ${100 * (share ?? 0)}%` })),
    element("span", { class: "number" }, share === 0 ? "" : percent(share)),
  ];
  const rows = limits.flatMap((limit, bin) => [
    element("span", { class: "number" }, limit),
    ...cells(shares[bin]),
    ...cells(shares[limits.length + bin]),
  ]);
  const headings = ["Reads", "Writes"].map((text) => element("strong", {}, text));
  return [
    element(
      "div",
      { class: "access" },
      element("span", { class: "number muted" }, "Up to"),
      ...headings,
      ...rows,
    ),
  ];
}
