// What may be said beside a list of findings: "nothing was found" only of what was judged.
import { tile } from "shared/dom.js";
import { NO_VALUE, counted, quantity } from "shared/format.js";

/** @import { Facts, Scene } from "report/types.js" */

/** @type {Record<string, string>} By the summary's `judged`. */
const TILE_NOTES = { partly: "judged in part", not: "not judged" };

/**
 * @param {Scene} scene
 * @param {Facts | null} facts
 */
export function findingsTile({ findings }, facts) {
  const count = facts?.finding_count;
  const dearest = findings[0]?.energy_j;
  const isKnown = count > 0 || (facts && facts.judged !== "not");
  return tile(
    "Findings",
    isKnown ? String(count) : NO_VALUE,
    dearest ? `${count > 1 ? "the worst" : "it"} costs ${quantity(dearest, "J")}` : TILE_NOTES[facts?.judged],
  );
}

/**
 * The sentences that follow the scene's findings. Without facts, the page cannot tell what was judged.
 * @param {Scene} scene
 * @param {Facts | null} facts
 */
export function remarks({ job, step, findings }, facts) {
  const command = `--format summary${step ? ` -s ${step.name}` : ""}`;
  if (!facts) return [`For all that was found in this step, see ${command}.`];
  const { finding_count, judged, judgement, suggestion, unfinished } = facts;
  const unlisted = finding_count - findings.length;
  return [
    unlisted > 0 &&
      `${counted(unlisted, findings.length > 0 ? "more finding" : "finding")}, not among the job's ${job.findings.length} costliest: see ${command}.`,
    finding_count === 0 &&
      judged !== "not" &&
      `No fault or waste was found${judged === "partly" ? " in what could be judged" : ""}${unfinished ? ", so far" : ""}.`,
    judged !== "fully" && judgement,
    suggestion,
  ].filter((remark) => typeof remark === "string");
}
