// What may be said beside a list of findings: "nothing was found" only of steps that were judged.
import { tile } from "shared/dom.js";
import { NO_VALUE, counted, quantity } from "shared/format.js";

/** @import { Judgement, Scene } from "report/types.js" */

const MOST_NAMES = 6;

/** @type {[Judgement, string][]} What holds for steps that were not judged in full. */
const LIMITS = [
  ["short", "too short to judge"],
  ["unfinished", "no end was reported (killed, or still running), so the rest is not judged"],
  ["totals", "no loop records, so behaviour over time is not judged"],
  ["whole-node", "only whole-node data, so the application's own behaviour is not judged"],
];

/**
 * The scene's steps. A batch step without samples only bounds the others, and needs no word.
 * @param {Scene} scene
 */
function judgedSteps({ job, step }) {
  const steps = (step ? [step] : job.steps).map(({ name }) => {
    // A served page's summary may be older than its newest step.
    const [judgement, count] = job.judgements[name] ?? ["short", 0];
    return { name, judgement, count };
  });
  const telling = steps.filter(
    ({ name, judgement, count }) => name !== "batch" || judgement !== "totals" || count > 0,
  );
  return telling.length > 0 ? telling : steps;
}

/** @param {{ name: string }[]} steps */
function stepNames(steps) {
  const names = steps.slice(0, MOST_NAMES).map(({ name }) => name);
  const more = steps.length > MOST_NAMES ? ` and ${steps.length - MOST_NAMES} more` : "";
  return `${steps.length > 1 ? "steps" : "step"} ${names.join(", ")}${more}`;
}

/** @param {{ count: number }[]} steps */
const findingCount = (steps) => steps.reduce((sum, { count }) => sum + count, 0);

/** @param {Scene} scene */
export function findingsTile(scene) {
  const steps = judgedSteps(scene);
  const count = findingCount(steps);
  const judged = steps.filter(({ judgement }) => judgement === "full").length;
  const dearest = scene.findings[0]?.energy_j;
  if (count > 0)
    return tile(
      "Findings",
      String(count),
      dearest ? `${count > 1 ? "the worst" : "it"} costs ${quantity(dearest, "J")}` : "",
    );
  if (judged > 0)
    return tile("Findings", "0", judged < steps.length ? `in ${judged} of ${steps.length} steps` : "");
  const isRunning = steps.some(({ judgement }) => judgement === "unfinished");
  return tile("Findings", NO_VALUE, isRunning ? "not judged to its end" : "not judged");
}

/**
 * The sentences that follow the scene's findings.
 * @param {Scene} scene
 */
export function remarks(scene) {
  const steps = judgedSteps(scene);
  const count = findingCount(steps);
  const unlisted = count - scene.findings.length;
  const having = (/** @type {Judgement} */ wanted) => steps.filter(({ judgement }) => judgement === wanted);
  const judged = having("full");
  const subject = (/** @type {typeof steps} */ some) =>
    scene.job.steps.length > 1 ? stepNames(some).replace("s", "S") : "This run";
  return [
    unlisted > 0 &&
      `${counted(unlisted, scene.findings.length > 0 ? "more finding" : "finding")}, not among the job's ${scene.job.findings.length} costliest: see --format summary${scene.step ? ` -s ${scene.step.name}` : ""}.`,
    count === 0 &&
      judged.length > 0 &&
      `No fault or waste was found${judged.length < steps.length ? ` in ${stepNames(judged)}` : ""}.`,
    ...LIMITS.map(
      ([judgement, limit]) => having(judgement).length > 0 && `${subject(having(judgement))}: ${limit}.`,
    ),
  ].filter((remark) => remark !== false);
}
