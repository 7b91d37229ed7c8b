// The groups of jobs that can be looked at: the tree's branches, the clusters and the users.
import { NOISE, allJobs, clusterOf, clusters, data, nameOf } from "fleet/model.js";

/**
 * The key of a branch's group: "c3" for cluster 3, "b7" for another branch.
 * @param {number} index
 */
export function branchKey(index) {
  return data.branches[index].selected ? `c${data.branches[index].cluster}` : `b${index}`;
}

/** @param {string} user */
export const userKey = (user) => `u:${encodeURIComponent(user)}`;

/** @param {number} index */
export function branchTitle(index) {
  const { selected, cluster } = data.branches[index];
  if (index === 0) return "All jobs";
  if (selected) return `Cluster ${cluster}`;
  if (cluster !== NOISE) return `Part of cluster ${cluster}`;
  const below = data.branches.slice(index, branchEnd(index)).filter((branch) => branch.selected);
  if (below.length === 0) return "Small clusters";
  const [first, last] = d3.extent(below, (branch) => branch.cluster);
  return first === last ? `Around cluster ${first}` : `Around clusters ${first} to ${last}`;
}

/** @param {number} index */
function branchEnd(index) {
  let end = index + 1;
  while (end < data.branches.length && data.branches[end].parent >= index) end++;
  return end;
}

/** @typedef {{ key: string, title: string, description: string, jobs: number[] }} Group */

/** @type {Map<string, Group | undefined>} */
const groups = new Map();

/**
 * @param {string} key
 * @returns {Group | undefined} undefined for a key that names nothing
 */
export function findGroup(key) {
  if (!groups.has(key)) groups.set(key, makeGroup(key));
  return groups.get(key);
}

/** @param {string} key */
function makeGroup(key) {
  const [, kind, digits] = /^([bc])(-?\d+)$/.exec(key) ?? [];
  const index = Number(digits);
  /** @type {(title: string, description: string, holds: (job: number) => boolean) => Group} */
  const group = (title, description, holds) => ({ key, title, description, jobs: allJobs.filter(holds) });
  if (kind === "c" && index === NOISE)
    return group(
      "In no cluster",
      `None of these is in a group of ${data.min_cluster_size} or more`,
      (job) => clusterOf(job) === NOISE,
    );
  const cluster = kind === "c" && clusters.get(index);
  if (cluster) return group(`Cluster ${index}`, cluster.description, (job) => clusterOf(job) === index);
  const user = data.users.find((row) => userKey(row.user) === key)?.user;
  if (user !== undefined)
    return group(user || "unknown", "All jobs of this user", (job) => data.jobs[job][1] === user);
  if (kind !== "b" || !data.branches[index]) return undefined;
  const end = branchEnd(index);
  const isBelow = (/** @type {number} */ job) => homeOf(job) >= index && homeOf(job) < end;
  return group(branchTitle(index), data.branches[index].description, isBelow);
}

/** @param {number} job The last branch that holds it. */
const homeOf = (job) => data.jobs[job][3];

/**
 * What a link calls a group. Clusters and branches are numbered afresh when the page is made of other jobs, so
 * a link names them by a job of their densest part: "c3@4711.0", and with a branch's size "b7@4711.0@250".
 * @param {string} key
 */
export function linkName(key) {
  const jobs = findGroup(key)?.jobs;
  if (!jobs || !/^(c\d|b[1-9])/.test(key)) return key;
  const densest = d3.least(jobs, (job) => data.branches[homeOf(job)].death) ?? jobs[0];
  return [key, nameOf(densest), ...(key[0] === "b" ? [jobs.length] : [])].join("@");
}

/**
 * @param {string} name from a link
 * @returns {Group | undefined}
 */
export function linkedGroup(name) {
  const [key, jobName, size] = name.split("@");
  if (jobName === undefined) return findGroup(key);
  const named = allJobs.filter((job) => nameOf(job) === jobName);
  // A recycled id names several jobs.
  const job = named.find((other) => findGroup(key)?.jobs.includes(other)) ?? named[0];
  if (job === undefined) return undefined;
  if (key[0] === "c") return clusterOf(job) === NOISE ? undefined : findGroup(`c${clusterOf(job)}`);
  let index = homeOf(job);
  while (index > 0 && data.branches[index].size !== Number(size)) index = data.branches[index].parent;
  return index > 0 ? findGroup(branchKey(index)) : undefined;
}

/** @param {string} name A link's name for a group that this page lacks, in words. */
export function describeLinkName(name) {
  const [key, jobName] = name.split("@");
  if (key.startsWith("u:")) return `user ${new URLSearchParams(`u=${key.slice(2)}`).get("u")}`;
  if (jobName) return `${key[0] === "c" ? "the cluster of" : "a group around"} job ${jobName}`;
  return /^c\d+$/.test(key) ? `cluster ${key.slice(1)}` : `the group ${key}`;
}
