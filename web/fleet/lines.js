// The lines of the parallel coordinates. A canvas takes seconds to stroke 100,000 paths, so this counts how
// many lines cross each pixel instead, a few milliseconds in each frame, and shades the counts.

/** What a frame may spend on adding lines. */
const FRAME_BUDGET_MS = 8;
const LINES_BETWEEN_CLOCKS = 128;
/** A segment is its top, rise and thickness, and its opacity, red, green and blue. */
const SEGMENT_FIELDS = 7;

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
    this.segments = new Float64Array(SEGMENT_FIELDS * LINES_BETWEEN_CLOCKS);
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

  /** @param {Scene} scene It replaces the one that is being drawn. */
  draw(scene) {
    this.stop();
    this.canvas.dataset.drawn = "";
    let drawn = 0;
    let shown = 0;
    const step = () => {
      if (drawn === 0) this.sums.fill(0);
      const deadline = performance.now() + FRAME_BUDGET_MS;
      do {
        const end = Math.min(drawn + LINES_BETWEEN_CLOCKS, scene.jobs.length);
        for (let axis = 0; axis + 1 < scene.xs.length; axis++) this.addSegments(scene, axis, drawn, end);
        drawn = end;
      } while (drawn < scene.jobs.length && performance.now() < deadline);
      // Shading costs as much as a frame's lines, and shows little that is new until they have doubled.
      if (drawn >= 2 * shown || drawn === scene.jobs.length) this.shade((shown = drawn));
      if (drawn < scene.jobs.length) this.frame = requestAnimationFrame(step);
    };
    this.frame = requestAnimationFrame(step);
  }

  /**
   * Adds some jobs' lines from one axis to the next, column by column, so that the sums stay in the cache.
   * @param {Scene} scene
   * @param {number} axis
   * @param {number} first
   * @param {number} end
   */
  addSegments({ xs, ys, jobs, colours, colourIndexes }, axis, first, end) {
    const { sums, segments } = this;
    const { height } = this.image;
    const columns = xs[axis + 1] - xs[axis];
    const size = SEGMENT_FIELDS * (end - first);
    for (let line = first, at = 0; line < end; line++, at += SEGMENT_FIELDS) {
      const job = jobs[line];
      const { r, g, b, opacity } = colours[colourIndexes[job]];
      const rise = (ys[axis + 1][job] - ys[axis][job]) / columns;
      // In each column the line covers this much height, shared among the pixels that it touches.
      const thickness = Math.sqrt(1 + rise * rise);
      segments.set([ys[axis][job] + (rise - thickness) / 2, rise, thickness, opacity, r, g, b], at);
    }
    for (let column = 0; column < columns; column++) {
      const start = (xs[axis] + column) * height;
      for (let segment = 0; segment < size; segment += SEGMENT_FIELDS) {
        const top = segments[segment] + column * segments[segment + 1];
        const bottom = top + segments[segment + 2];
        const opacity = segments[segment + 3];
        const last = Math.min(bottom | 0, height - 1);
        let covered = top;
        for (let row = top > 0 ? top | 0 : 0; row <= last; covered = ++row) {
          const weight = opacity * ((row < last ? row + 1 : bottom) - covered);
          const at = 4 * (start + row);
          sums[at] += weight;
          sums[at + 1] += weight * segments[segment + 4];
          sums[at + 2] += weight * segments[segment + 5];
          sums[at + 3] += weight * segments[segment + 6];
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
