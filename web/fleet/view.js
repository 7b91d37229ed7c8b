// What the reader has chosen. It lives in the URL, so a link or a reload shows the same.
import { onUrlChange, readUrl, writeUrl } from "shared/url.js";
import { LABELLERS } from "fleet/colours.js";
import { data } from "fleet/model.js";

/** @type {(() => void)[]} */
const listeners = [];
const notify = () => listeners.forEach((listener) => listener());
onUrlChange(notify);

/** @param {() => void} listener */
export function onViewChange(listener) {
  listeners.push(listener);
}

/** @param {Record<string, string | null>} changes */
export function changeView(changes) {
  writeUrl(changes);
  notify();
}

/** The keys of the open columns: at first the marked jobs' clusters, or those that would save most. */
export function openKeys() {
  const chosen = readUrl().get("open");
  const first = data.marked.length > 0 ? data.marked : data.clusters.slice(0, 2);
  const keys = chosen?.split(",") ?? ["b0", ...first.map(({ cluster }) => `c${cluster}`)];
  return [...new Set(keys)].filter((key) => key);
}

/** @param {string} key */
export function toggleColumn(key) {
  const keys = openKeys();
  changeView({
    open: (keys.includes(key) ? keys.filter((other) => other !== key) : [...keys, key]).join(","),
  });
}

/** @param {string} key Opens the column if need be, and takes the reader there. */
export function visitColumn(key) {
  if (!openKeys().includes(key)) toggleColumn(key);
  const column = /** @type {HTMLElement | null} */ (document.querySelector(`.column[data-key="${key}"]`));
  column?.focus({ preventScroll: true });
  column?.scrollIntoView({ block: "start", inline: "nearest" });
}

export function colourBy() {
  const chosen = readUrl().get("colour") ?? "";
  return Object.hasOwn(LABELLERS, chosen) ? chosen : "user";
}

/** The key of the group in the parallel coordinates, or null while they are closed. */
export function plotKey() {
  return readUrl().get("plot");
}
