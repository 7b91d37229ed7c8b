// The lines of the parallel coordinates. A canvas takes seconds to stroke 100,000 paths, so this counts how
// many lines cross each pixel instead, a few milliseconds in each frame, and shades the counts.

/** What a frame may spend on adding lines. */
const FRAME_BUDGET_MS = 8;
const SEGMENTS_BETWEEN_CLOCKS = 128;
/** A segment is its top, rise and thickness, and its weight and weighted red, green and blue. */
const SEGMENT_FIELDS = 7;
/** The first frame shows this many lines, so the picture follows a drag. It is shown again as they grow. */
const FIRST_LINES = 128;
const GROWTH = 6;
/** Past this many lines, those that join the same two cells of neighbouring axes are drawn as one. */
const MOST_SINGLE_LINES = 1000;
const CELL_PX = 3;

/**
 * @typedef {object} Scene
 * @property {number[]} xs of the axes, in whole pixels
 * @property {Float32Array[]} ys for each axis, of every job
 * @property {ArrayLike<number>} jobs in an order in which any first part is a fair sample
 * @property {Uint8Array} colourIndexes of every job
 * @property {d3.RGBColor[]} colours
 */

export class Lines {
  /** @param {HTMLCanvasElement} canvas Its data-drawn counts the lines so far. */
  constructor(canvas) {
    this.canvas = canvas;
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.image = new ImageData(1, 1);
    /** For each pixel, column by column: the weight of its lines, and their weighted red, green and blue. */
    this.sums = new Float32Array(4);
    this.frame = 0;
  }

  /**
   * @param {number} width
   * @param {number} height
   */
  resize(width, height) {
    Object.assign(this.canvas, { width, height });
    this.image = new ImageData(width, height);
    this.sums = new Float32Array(4 * width * height);
  }

  stop() {
    cancelAnimationFrame(this.frame);
  }

  /**
   * @param {Scene} scene it replaces the one that is being drawn
   * @param {boolean} atOnce for printing, which waits for no frame
   */
  draw(scene, atOnce) {
    this.stop();
    this.canvas.dataset.drawn = "";
    const work = this.paint(scene);
    if (atOnce) return void [...work];
    const step = () => {
      const deadline = performance.now() + FRAME_BUDGET_MS;
      do {
        if (work.next().done) return;
      } while (performance.now() < deadline);
      this.frame = requestAnimationFrame(step);
    };
    this.frame = requestAnimationFrame(step);
  }

  /** @param {Scene} scene The work yields wherever it can wait for the next frame. */
  *paint(scene) {
    const chunk = SEGMENT_FIELDS * SEGMENTS_BETWEEN_CLOCKS;
    const { xs, jobs } = scene;
    this.sums.fill(0);
    let drawn = 0;
    do {
      const end = Math.min(Math.max(FIRST_LINES, GROWTH * drawn), jobs.length);
      for (let axis = 0; axis + 1 < xs.length; axis++) {
        const segments = this.bundle(scene, axis, drawn, end);
        for (let at = 0; at < segments.length; at += chunk) {
          this.addSegments(segments.subarray(at, at + chunk), xs[axis], xs[axis + 1] - xs[axis]);
          if (drawn > 0) yield;
        }
      }
      this.shade((drawn = end));
    } while (drawn < jobs.length);
  }

  /**
   * The segments of some jobs from one axis to the next. Jobs come in groups, so far fewer are left than jobs.
   * @param {Scene} scene
   * @param {number} axis
   * @param {number} first
   * @param {number} end
   */
  bundle({ xs, ys, jobs, colours, colourIndexes }, axis, first, end) {
    const cells = Math.ceil(this.image.height / CELL_PX);
    const starts = new Int32Array(cells * cells).fill(-1);
    const segments = new Float64Array(SEGMENT_FIELDS * (end - first));
    const columns = xs[axis + 1] - xs[axis];
    let size = 0;
    for (let line = first; line < end; line++) {
      const job = jobs[line];
      const from = ys[axis][job];
      const to = ys[axis + 1][job];
      const cell = ((from / CELL_PX) | 0) * cells + ((to / CELL_PX) | 0);
      if (end <= MOST_SINGLE_LINES || starts[cell] < 0) {
        const rise = (to - from) / columns;
        // In each column the line covers this much height, shared among the pixels that it touches.
        const thickness = Math.sqrt(1 + rise * rise);
        segments.set([from + (rise - thickness) / 2, rise, thickness], size);
        starts[cell] = size;
        size += SEGMENT_FIELDS;
      }
      const { r, g, b, opacity } = colours[colourIndexes[job]];
      const at = starts[cell];
      segments[at + 3] += opacity;
      segments[at + 4] += opacity * r;
      segments[at + 5] += opacity * g;
      segments[at + 6] += opacity * b;
    }
    return segments.subarray(0, size);
  }

  /**
   * Goes column by column, so that the sums stay in the cache.
   * @param {Float64Array} segments
   * @param {number} left
   * @param {number} columns
   */
  addSegments(segments, left, columns) {
    const { sums } = this;
    const { height } = this.image;
    for (let column = 0; column < columns; column++) {
      const start = (left + column) * height;
      for (let segment = 0; segment < segments.length; segment += SEGMENT_FIELDS) {
        const top = segments[segment] + column * segments[segment + 1];
        const bottom = top + segments[segment + 2];
        const last = Math.min(bottom | 0, height - 1);
        let covered = top;
        for (let row = top > 0 ? top | 0 : 0; row <= last; covered = ++row) {
          const share = (row < last ? row + 1 : bottom) - covered;
          const at = 4 * (start + row);
          sums[at] += share * segments[segment + 3];
          sums[at + 1] += share * segments[segment + 4];
          sums[at + 2] += share * segments[segment + 5];
          sums[at + 3] += share * segments[segment + 6];
        }
      }
    }
  }

  /** @param {number} lines A lone line stays visible, and the more lines there are, the more fill a pixel. */
  shade(lines) {
    const { sums } = this;
    const { width, height, data: pixels } = this.image;
    const lone = Math.max(0.07, Math.min(0.9, 9 / Math.sqrt(lines)));
    const full = Math.max(2, lines / 200);
    for (let x = 0, at = 0; x < width; x++) {
      for (let pixel = 4 * x; pixel < 4 * width * height; pixel += 4 * width, at += 4) {
        const weight = sums[at];
        pixels[pixel + 3] =
          255 * (weight <= 1 ? weight * lone : lone + (1 - lone) * Math.sqrt((weight - 1) / full));
        if (weight === 0) continue;
        pixels[pixel] = sums[at + 1] / weight;
        pixels[pixel + 1] = sums[at + 2] / weight;
        pixels[pixel + 2] = sums[at + 3] / weight;
      }
    }
    this.context.putImageData(this.image, 0, 0);
    this.canvas.dataset.drawn = String(lines);
  }
}
