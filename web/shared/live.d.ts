// What replay/command/live/ says of followed jobs. Times are Unix milliseconds by the server's clock.

export type JobState = "running" | "between-steps" | "silent" | "finished" | "snapshot";

export interface Status {
  id: string;
  name: string;
  user: string;
  state: JobState;
  /** Of the last record. */
  newest: number;
  duration_s: number;
  nodes: number;
  quiet: number;
  /** The names of a few quiet nodes, each with the time of its last record. */
  first_quiet: [string, number][];
  power_w: number | null;
  power_quality: string;
  /** Damage in the timelines, or the like. */
  problem: string | null;
}

export interface Totals {
  energy_j: number | null;
  energy_quality: string;
  energy_method: string;
  power_mean_w: number | null;
  judged: "fully" | "partly" | "not";
  finding_count: number;
  /** Their titles, each once, the costliest first. */
  findings: string[];
}

/** It has no totals until its first summary is ready. */
export type Row = Status & Partial<Totals>;

export interface List {
  now: number;
  jobs: Row[];
  /** Why some jobs cannot be read. */
  failures: string[];
  /** The jobs that belong on the list and have not been read yet. */
  unread: number;
  /** All that have timelines. */
  job_count: number;
}
