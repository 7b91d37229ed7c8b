// What replay/output/report/report.c writes, and what the modules make of it. Times are Unix milliseconds.
// A track is a row of a heatmap: a node, or one of several applications that overlap on it.

export interface Span {
  from: number;
  to: number;
}

export interface Metric {
  name: string;
  label: string;
  unit: string;
  device: "GPU" | "socket" | null;
  /** It was asked for, and the job has no samples of it. */
  empty: boolean;
}

export interface Step extends Span {
  id: number;
  name: string;
  /** The first and last of each run of its tracks. */
  tracks: [number, number][];
}

/** The keys of docs/summary.md. */
export type Facts = Record<string, any>;

/** What replay/model/keys.def says of a key. */
export interface Key {
  label: string;
  /** The label within a line that has a heading. */
  brief: string;
  unit: string;
}

export interface Finding extends Span {
  code: string;
  title: string;
  step: number;
  energy_j: number | null;
  text: string;
  method: string;
  advice: string;
  /** First and last node, GPU or -1, from and to. */
  places: [number, number, number, number, number][];
}

export interface Regions {
  /** Whose regions these are, if the nodes have their own. */
  node: string | null;
  /** There were too many, so a band is the region that had most of its time. */
  reduced: boolean;
  /** So many of the first labels have a colour of their own. */
  coloured: number;
  labels: string[];
  /** Start since the job's `from`, length, and place among the labels. */
  bands: [number, number, number][];
}

export interface Job extends Span {
  /** The whole job's start, whatever is selected. */
  zero: number;
  /** What the command line selected, in words, if that is not the whole job. */
  selection: string | null;
  lacks_time: boolean;
  unfinished: boolean;
  end_unknown: boolean;
  whole_node: boolean;
  has_loops: boolean;
  nodes: string[];
  track_labels: string[];
  track_nodes: number[];
  /** Served only: when each track began, up to when it has reported, and the number of all samples. */
  track_starts?: (number | null)[];
  track_ends?: (number | null)[];
  loop_count?: number;
  steps: Step[];
  regions?: Regions;
  metrics: Metric[];
  first_metrics: string[];
  /** Null while a server is still working out the summary. */
  totals: Facts | null;
  step_facts: Record<string, Facts>;
  /** The costliest. */
  findings: Finding[];
  finding_count: number;
}

export interface Description {
  title: string;
  release: string;
  /** The heatmaps' scale from low to high, and the colour of what is beyond it, as 0xRRGGBB. */
  palette: number[];
  outlier_colour: number;
  /** Of a node's hardware, from the configuration; 0 where it has none. */
  peak_gflops: number;
  peak_gbs: number;
  keys: Record<string, Key>;
  /** The keys of the phases' shares, in the order of EAR's numbers from 1. */
  phase_keys: string[];
  /** Null before a running job's first record. */
  job: Job | null;
  /** A file has them; a served page asks for them. */
  frames?: PackedFrame[];
  /** A file has it here, and a served page in its frames. */
  power?: PackedPower;
}

/** The total power of some steps and, without `step`, of all. `bin` is a bin's length. */
export interface PackedPower {
  curves: (Span & { step?: number; bin: number })[];
  digits: number;
  pack: string;
}

/** What a server says of its job. */
export interface State {
  now: number;
  /** Whether it follows other jobs too. */
  has_list: boolean;
  version: string;
  /** Changes when the timelines are read afresh, which voids all frames. */
  reading: string;
  /** There is one of these two. */
  status?: import("shared/live.js").Status;
  awaited?: string;
  /** Left out if the request names the present version. */
  description?: Description;
}

interface FrameHead extends Span {
  step: number | null;
  tracks: number;
  samples: number;
  points_thinned: boolean;
  /** From, to and EAR's number of the phase. */
  phases: [number, number, number][];
  /** First and last time, count, lowest and highest new frequency in kHz, and the first one's track. */
  changes: [number, number, number, number, number, number][];
}

export type LayerUse = "samples" | "all" | "bands" | "tracks" | "chosen";

export interface PackedFrame extends FrameHead {
  channels: { metric: string; device: number; outlier_limit: number }[];
  /** `widths` is the span in bins, given only where the last bin is shorter than the others. */
  layers: { use: LayerUse; columns: number; digits: number; widths?: number }[];
  point_digits: number;
  power?: PackedPower;
  pack: string;
}

/** Spans of time in order, with the values of one track or of a band of neighbours. */
export interface Row {
  first: number;
  last: number;
  step: number | null;
  begins: Float64Array;
  ends: Float64Array;
  /** Span i has its mean at `at + i`, its minimum `stride` further and its maximum as far again. */
  values: Float32Array;
  at: number;
  /** 0 if the spans are samples. */
  stride: number;
  /** In a band, how many of its tracks have data in each span, also from `at` on. */
  counts?: Uint32Array;
  digits: number;
}

/** A metric on one device, or on the node (-1). */
export interface Channel {
  metric: string;
  device: number;
  outlierLimit: number;
  layers: Partial<Record<LayerUse, Row[]>>;
}

export interface Point {
  track: number;
  step: number;
  time: number;
  gflops: number;
  gbs: number;
}

/** `to` shrinks when a newer frame takes over the rest. */
export interface Frame extends Omit<PackedFrame, "channels" | "pack" | "power"> {
  power: Row[];
  channels: Channel[];
  points: Point[];
}

/** What the user chose. It is kept in the URL. */
export interface Choice {
  /** Null for all. */
  zoom: Span | null;
  step: string | null;
  node: string | null;
  metrics: string[] | null;
  aggregate: string;
}

/** All that is needed to draw. */
export interface Scene extends Span {
  description: Description;
  job: Job;
  choice: Choice;
  /** What can be zoomed into: the job or the step. */
  whole: Span;
  step: Step | null;
  /** The chosen node's name, and its first and last track. */
  node: { name: string; first: number; last: number } | null;
  /** The tracks that are shown, and where each of the job's stands among them, or -1. */
  tracks: number[];
  positions: Int32Array;
  metrics: Metric[];
  findings: Finding[];
  frames: Frame[];
  nodeFrames: Frame[];
  /** Set while a served page has read only this share of the chosen time, to which the scene is then cut. */
  readShare?: number;
}
