// The lines of the parallel coordinates. A canvas takes seconds to stroke 100,000 paths, so this counts how
// many lines cross each pixel instead, a few milliseconds in each frame, and shades the counts.

/** What a frame may spend on adding lines. */
const FRAME_BUDGET_MS = 8;
const LINES_BETWEEN_CLOCKS = 128;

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
        for (; drawn < end; drawn++) this.addLine(scene, scene.jobs[drawn]);
      } while (drawn < scene.jobs.length && performance.now() < deadline);
      // Shading costs as much as a frame's lines, and shows little that is new until they have doubled.
      if (drawn >= 2 * shown || drawn === scene.jobs.length) this.shade((shown = drawn));
      if (drawn < scene.jobs.length) this.frame = requestAnimationFrame(step);
    };
    this.frame = requestAnimationFrame(step);
  }

  /**
   * @param {Scene} scene
   * @param {number} job
   */
  addLine({ xs, ys, colours, colourIndexes }, job) {
    const { r, g, b } = colours[colourIndexes[job]];
    const { sums } = this;
    const { height } = this.image;
    for (let axis = 0; axis + 1 < xs.length; axis++) {
      const right = xs[axis + 1];
      let y = ys[axis][job];
      const rise = (ys[axis + 1][job] - y) / (right - xs[axis]);
      // In each column the line covers this much height, shared among the pixels that it touches.
      const thickness = Math.sqrt(1 + rise * rise);
      for (let x = xs[axis]; x < right; x++, y += rise) {
        const top = y + (rise - thickness) / 2;
        const bottom = top + thickness;
        for (let row = top > 0 ? top | 0 : 0; row < bottom && row < height; row++) {
          const weight = (row + 1 < bottom ? row + 1 : bottom) - (row > top ? row : top);
          const at = 4 * (x * height + row);
          sums[at] += weight;
          sums[at + 1] += weight * r;
          sums[at + 2] += weight * g;
          sums[at + 3] += weight * b;
        }
      }
    }
  }

  /** @param {number} lines A lone line stays visible, and the more lines there are, the more fill a pixel. */
  shade(lines) {
    const { sums } = this;
    const { width, height, data: pixels } = this.image;
    const lone = Math.max(0.07, Math.min(0.9, 9 / Math.sqrt(lines)));
    const full = Math.max(2, lines / 60);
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
