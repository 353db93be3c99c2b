// Drawing a screen on the canvas, as the lab's window would.

/** @import { Caption, Drawings, Gabor, Look, Shape } from "./types.js" */

const GABOR_PIXELS = 256, GABOR_SPREAD = 0.14, WIDEST_TEXT = 1.3;

/** @param {Gabor} shape */
function gaborImage({ gabor: [frequency, degrees, contrast] }) {
  const image = new ImageData(GABOR_PIXELS, GABOR_PIXELS), angle = degrees * Math.PI / 180;
  for (let pixel = 0; pixel < GABOR_PIXELS ** 2; pixel++) {
    const x = (pixel % GABOR_PIXELS + 0.5) / GABOR_PIXELS - 0.5;
    const y = 0.5 - (Math.floor(pixel / GABOR_PIXELS) + 0.5) / GABOR_PIXELS;
    const wave = Math.cos(2 * Math.PI * frequency * (x * Math.cos(angle) - y * Math.sin(angle)));
    image.data.fill(127.5 * (1 + contrast * wave), 4 * pixel, 4 * pixel + 3);
    image.data[4 * pixel + 3] = 255 * Math.exp(-(x * x + y * y) / (2 * GABOR_SPREAD ** 2));
  }
  return createImageBitmap(image);
}

export class Painter {
  /** @type {Map<number, Promise<ImageBitmap>>} */
  #loading = new Map();
  /** @type {Map<number, ImageBitmap>} */
  #images = new Map();

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Look} look
   * @param {Drawings} drawings
   * @param {Blob[]} pictures
   */
  constructor(canvas, look, drawings, pictures) {
    this.canvas = canvas;
    this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { alpha: false }));
    this.look = look;
    this.drawings = drawings;
    this.pictures = pictures;
  }

  /** A window's height, in CSS pixels. In a narrow window everything shrinks to fit. */
  get unit() {
    return Math.min(innerHeight, innerWidth / this.look.width);
  }

  /**
   * Starts to decode the images of these shapes, and lets go of all others.
   * @param {number[]} places
   */
  prepare(places) {
    for (const [place, loading] of this.#loading) {
      if (places.includes(place)) continue;
      this.#loading.delete(place);
      this.#images.delete(place);
      loading.then((image) => image.close());
    }
    for (const place of places) {
      const shape = this.drawings.shapes[place];
      if (this.#loading.has(place)) continue;
      if ("gabor" in shape) this.#loading.set(place, gaborImage(shape));
      if ("picture" in shape) {
        this.#loading.set(place, createImageBitmap(this.pictures[shape.picture]));
      }
    }
  }

  /** @param {number[]} places Shapes that are prepared. */
  async ready(places) {
    for (const place of places) {
      const loading = this.#loading.get(place);
      if (loading) this.#images.set(place, await loading);
    }
  }

  /** @param {string} background @param {number[]} scene @param {Caption[]} captions */
  draw(background, scene, captions) {
    const { canvas, pen } = this;
    const [width, height] = [innerWidth, innerHeight].map((n) => Math.round(n * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) {
      Object.assign(canvas, { width, height });
    }
    pen.resetTransform();
    pen.fillStyle = background;
    pen.fillRect(0, 0, width, height);
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, width / 2, height / 2);
    Object.assign(pen, { textAlign: "center", direction: this.look.is_rtl ? "rtl" : "ltr" });
    pen.imageSmoothingQuality = "high";
    for (const place of scene) this.#shape(place, this.drawings.shapes[place]);
    for (const caption of captions) this.#caption(caption);
    canvas.setAttribute("aria-label", captions.map((caption) => caption.text).join("\n"));
  }

  /** @param {number} place @param {Shape} shape */
  #shape(place, shape) {
    const { pen, unit } = this;
    if ("polygon" in shape) {
      pen.beginPath();
      for (let index = 0; index < shape.polygon.length; index += 2) {
        pen.lineTo(shape.polygon[index] * unit, -shape.polygon[index + 1] * unit);
      }
      pen.fillStyle = shape.fill;
      pen.fill();
    } else if ("word" in shape) {
      this.#write([shape.word], shape.x, shape.y, shape.size, shape.ink);
    } else {
      const image = /** @type {ImageBitmap} */ (this.#images.get(place));
      const aspect = "aspect" in shape ? shape.aspect : 1;
      const scale = shape.size * unit / Math.max(image.width / aspect, image.height);
      const [width, height] = [image.width * scale, image.height * scale];
      pen.drawImage(image, shape.x * unit - width / 2, -shape.y * unit - height / 2, width, height);
    }
  }

  /** @param {Caption} caption */
  #caption({ text, ink, y, room, band }) {
    const { pen, unit } = this;
    let size = this.look.text_size, lines = this.#wrapped(text, size);
    while (lines.length * this.#useFont(size).height > room * unit) {
      size *= 0.95;
      lines = this.#wrapped(text, size);
    }
    if (band) {
      const widest = Math.max(...lines.map((line) => pen.measureText(line).width));
      const beside = Math.min(widest, innerWidth - 6 * size * unit) / 2 + 2 * size * unit;
      pen.fillStyle = band.colour;
      pen.fillRect(-innerWidth / 2, -(y + 1.5 * size) * unit, innerWidth, 3 * size * unit);
      for (const x of [-beside, beside]) {
        pen.save();
        pen.translate(x, -y * unit);
        for (const place of band.mark) this.#shape(place, this.drawings.shapes[place]);
        pen.restore();
      }
    }
    this.#write(lines, 0, y, size, ink);
  }

  /** @param {number} size */
  #useFont(size) {
    this.pen.font = `${size * this.unit}px study`;
    const { fontBoundingBoxAscent: ascent, fontBoundingBoxDescent } = this.pen.measureText("");
    return { ascent, height: ascent + fontBoundingBoxDescent };
  }

  /** @param {string} text @param {number} size */
  #wrapped(text, size) {
    const widest = Math.min(0.92 * innerWidth, WIDEST_TEXT * this.unit);
    const fits = (/** @type {string} */ line) =>
      this.pen.measureText(line.trimEnd()).width <= widest;
    this.#useFont(size);
    return text.split("\n").flatMap((paragraph) => {
      const lines = [""];
      // A script without spaces is broken between its characters.
      const pieces = paragraph.split(/(?<= )/).flatMap((word) => fits(word) ? [word] : [...word]);
      for (const piece of pieces) {
        if (!fits(lines.at(-1) + piece)) lines.push("");
        lines[lines.length - 1] += piece;
      }
      return lines.map((line) => line.trimEnd());
    });
  }

  /** @param {string[]} lines @param {number} x @param {number} y @param {number} size @param {string} ink */
  #write(lines, x, y, size, ink) {
    const { ascent, height } = this.#useFont(size);
    const top = -y * this.unit - lines.length * height / 2;
    this.pen.fillStyle = ink;
    lines.forEach((line, row) =>
      this.pen.fillText(line, x * this.unit, top + row * height + ascent)
    );
  }
}
