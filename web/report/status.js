// What the reader must know before trusting the charts: whether the job runs, and what the data are.
import { byId, element, fill } from "shared/dom.js";
import { counted, duration } from "shared/format.js";
import { devicesOf } from "report/bins.js";

/** @import { Job, Scene } from "report/types.js" */
/** @typedef {{ now: number, connected: boolean, busy: boolean }} Connection */

const MOST_NAMES = 6;

/**
 * @param {Job} job
 * @param {number} now
 */
function quietTracks(job, now) {
  return (job.track_deadlines ?? []).flatMap((deadline, track) =>
    deadline !== null && now > deadline ? [track] : [],
  );
}

/**
 * @param {Job} job
 * @param {number} now
 */
function quietNotice(job, now) {
  const quiet = quietTracks(job, now);
  if (quiet.length === 0) return null;
  const silence = (/** @type {number} */ end) => duration(Math.round((now - end) / 1000));
  if (quiet.length === job.track_labels.length && quiet.length > 1)
    return `All nodes have been quiet for ${silence(job.to)}. The job may have been killed, or be stuck.`;
  const names = quiet
    .slice(0, MOST_NAMES)
    .map((track) => `${job.track_labels[track]} (${silence(job.track_ends?.[track] ?? now)})`);
  return `Gone quiet: ${names.join(", ")}${quiet.length > MOST_NAMES ? ` and ${quiet.length - MOST_NAMES} more` : ""}.`;
}

/**
 * @param {Job | null} job
 * @param {Connection | null} connection
 * @returns {[string, string]} a text and a kind of badge
 */
function state(job, connection) {
  if (connection && !connection.connected) return ["Disconnected", "warning"];
  if (!job) return ["Waiting", ""];
  if (connection?.busy) return ["Reading samples…", ""];
  if (!job.unfinished) return ["Finished", ""];
  if (!connection) return ["Unfinished", "warning"];
  const quiet = quietTracks(job, connection.now).length;
  if (quiet > 0 && quiet === job.track_deadlines?.filter((deadline) => deadline !== null).length)
    return ["Quiet", "warning"];
  return quiet > 0 ? [`Live · ${quiet} quiet`, "warning"] : ["Live", "good"];
}

/**
 * @param {Job | null} job
 * @param {Connection | null} connection null in a file
 */
export function drawStatus(job, connection) {
  const [text, kind] = state(job, connection);
  // Screen readers announce every change of it.
  if (byId("status").textContent !== text)
    fill(byId("status"), element("span", { class: `badge ${kind}` }, text));
  const notices = {
    disconnected:
      connection?.connected === false &&
      "The server does not answer. This is the last that it sent; the page keeps trying.",
    waiting: !job && "Waiting for the job's first record. It will appear here by itself.",
    quiet: job && connection?.connected && quietNotice(job, connection.now),
    "whole-node":
      job?.whole_node &&
      "These are whole-node data from EAR's daemon, not the application's own: they are coarser, and include whatever else ran on the nodes.",
    "no-loops":
      job?.has_loops === false &&
      (connection && job.unfinished
        ? "The job has started, and has no loop record yet. The charts will appear with the first."
        : "This job has totals but no loop records, so its metrics cannot be drawn over time."),
  };
  fill(
    byId("notices"),
    ...Object.entries(notices).map(([id, notice]) =>
      notice ? element("p", { id, class: "notice" }, notice) : null,
    ),
  );
}

/**
 * Says whether the charts show the samples themselves.
 * @param {Scene} scene
 * @param {boolean} served
 */
export function drawResolution(scene, served) {
  const reduced = scene.frames.filter(({ layers }) => layers[0].use !== "samples");
  const badge = (/** @type {string} */ text, /** @type {string} */ kind) =>
    element("span", { class: `badge ${kind}` }, text);
  if (scene.frames.length === 0)
    return fill(byId("resolution"), served ? "Fetching the samples…" : "No samples in this window.");
  if (scene.tracks.length === 0) return fill(byId("resolution"), "This step has no loop records.");
  if (!scene.metrics.some((metric) => devicesOf(scene, metric).length > 0))
    return fill(
      byId("resolution"),
      scene.job.metrics.length > 0
        ? "Choose metrics that this job has under Metrics."
        : "All values in the loop records are zero.",
    );
  if (reduced.length === 0)
    return fill(
      byId("resolution"),
      badge("Full resolution", "good"),
      " Every sample is here; hatching means no data.",
    );
  const [{ channels, layers }] = reduced;
  const [row] = channels[0].layers[layers[0].use] ?? [];
  const bin = (/** @type {import("report/types.js").Row | undefined} */ of) =>
    duration(of && (of.ends[0] - of.begins[0]) / 1000);
  const band = row.last > row.first ? ` and about ${counted(row.last - row.first + 1, "node")}` : "";
  const isOwn = (/** @type {{ first: number }} */ { first }) => first === scene.node?.first;
  const own = channels[0].layers.chosen?.find(isOwn) ?? channels[0].layers.tracks?.find(isOwn);
  fill(
    byId("resolution"),
    badge("Reduced data", "warning"),
    ` Bins of ${bin(row)}${band} keep the mean and both extremes.`,
    !served && own && ` Those of ${scene.node?.name} are ${bin(own)} long.`,
    served ? " Zoom in for every sample." : !own && " For every sample, use --serve.",
  );
}
