// What the reader must know before trusting the charts: whether the job runs, and what the data are.
import { pageAddress, stateBadge, timeOfDay } from "shared/connection.js";
import { byId, element, fill } from "shared/dom.js";
import { counted, duration, percent, quantity } from "shared/format.js";
import { setNotice } from "shared/notices.js";
import { devicesOf } from "report/bins.js";

/** @import { Status } from "shared/live.js" */
/** @import { Follower } from "report/live/follower.js" */
/** @import { Job, Scene } from "report/types.js" */

/**
 * @param {Status} status
 * @param {number} now
 */
function stateNotice({ state, newest, quiet, first_quiet }, now) {
  const since = (/** @type {number} */ time) => duration(Math.max(0, Math.round((now - time) / 1000)));
  const names = first_quiet.map(([name, last]) => `${name} (${since(last)})`);
  const more = quiet > names.length ? ` and ${quiet - names.length} more` : "";
  return {
    running: quiet > 0 && `Gone quiet: ${names.join(", ")}${more}.`,
    "between-steps": `The last step ended ${since(newest)} ago. The job has finished, or its next step will appear here.`,
    silent: `No node has reported for ${since(newest)}. The job may have been killed or suspended, or be stuck.`,
    finished: null,
    snapshot:
      `These records end at ${timeOfDay(newest)}, before the job did. ` +
      "They are not timelines, so they were read once: start the server again for newer ones.",
  }[state];
}

/**
 * @param {Job | null} job
 * @param {Follower | null} follower
 */
function badgeOf(job, follower) {
  const status = follower?.state?.status;
  if (follower) return follower.connection.badge() ?? (status ? stateBadge(status) : badge("Waiting", ""));
  if (job?.end_unknown) return badge("End not known", "");
  return job?.unfinished ? badge("Unfinished", "warning") : badge("Finished", "");
}

/**
 * @param {string} text
 * @param {string} kind
 */
const badge = (text, kind) => element("span", { class: `badge ${kind}` }, text);

/** @param {Follower} follower */
function drawLiveFacts({ state, connection, failure }) {
  const status = state?.status;
  const hasPower = status?.state === "running" && status.power_w !== null && !connection.fault;
  byId("power-now").textContent = hasPower
    ? `Now ${quantity(status.power_w, "W")}, ${status.power_quality}`
    : "";
  byId("all-jobs").hidden = !state?.has_list;
  byId("all-jobs").setAttribute("href", pageAddress());
  setNotice("problem", status?.problem && `Warning: ${status.problem}`, { closable: true });
  setNotice(
    "charts",
    failure &&
      !connection.fault &&
      `Since ${timeOfDay(failure.since)} the charts cannot be fetched, and show only what came before. ` +
        `The page keeps trying; if that does not help, reload it. The reason: ${failure.reason}`,
  );
}

/**
 * @param {Job | null} job
 * @param {Follower | null} follower null in a file
 */
export function drawStatus(job, follower) {
  const shown = badgeOf(job, follower);
  // Screen readers announce every change of it.
  if (byId("status").textContent !== shown.textContent) fill(byId("status"), shown);
  if (follower) drawLiveFacts(follower);
  const { status, awaited, now = 0 } = follower?.state ?? {};
  const notices = {
    waiting: awaited && `Waiting for the first record of ${awaited}. It will appear here by itself.`,
    state: status && !follower?.connection.fault && stateNotice(status, now),
    "whole-node":
      job?.whole_node &&
      "These are whole-node data from EAR's daemon, not the application's own: they are coarser, and include whatever else ran on the nodes.",
    "no-loops":
      job?.has_loops === false &&
      (status?.state === "running"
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
 * @param {Follower | null} follower
 */
export function drawResolution(scene, follower) {
  const reduced = scene.frames.filter(({ layers }) => layers[0].use !== "samples");
  const served = follower !== null;
  const isStalled = follower?.failure || follower?.connection.fault;
  setNotice(
    "reading",
    scene.readShare !== undefined &&
      `${isStalled ? "T" : "Reading the samples: t"}he charts show the last ${percent(scene.readShare)} of this time so far.`,
  );
  const awaited = isStalled ? "The charts could not be fetched." : "Fetching the samples…";
  if (scene.frames.length === 0)
    return fill(byId("resolution"), served ? awaited : "No samples in this window.");
  if (scene.tracks.length === 0) return fill(byId("resolution"), "This step has no loop records.");
  const isAwaited = (/** @type {import("report/types.js").Metric} */ metric) =>
    served && !metric.empty && devicesOf(scene, metric).length === 0;
  if (scene.metrics.length > 0 && scene.metrics.every(isAwaited)) return fill(byId("resolution"), awaited);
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
