// Canvas drawing at the device's pixel density. Colors are named by CSS custom property.

import { h, setStyles } from "./dom.js";
import { getSite, memoize, state, watchState } from "./store.js";

/** @type {Record<string, string>} */
const COLORS_BY_SITE_KIND = {
  zone: "named",
  decorated: "named",
  phase: "named",
  load: "io",
  import: "io",
  blocking: "io",
  gc: "gc",
  present: "present-call",
  wait: "idle",
  overhead: "idle",
  gpu: "gpu",
};

const getColorCache = memoize(
  () => [state.isDark],
  () => /** @type {Map<string, string>} */ (new Map()),
);

/** Returns the computed value of a CSS custom property. @param {string} color */
export function resolveColor(color) {
  let value = getColorCache().get(color);
  if (!value) {
    const element = document.body.appendChild(setStyles(h("span"), { color: `var(--${color})` }));
    getColorCache().set(color, (value = getComputedStyle(element).color));
    element.remove();
  }
  return value;
}

/** User functions get one of four shades, to distinguish adjacent zones. @param {number} id */
export function getSiteColor(id) {
  const { kind, is_user_code } = getSite(id);
  if (Object.hasOwn(COLORS_BY_SITE_KIND, kind)) return COLORS_BY_SITE_KIND[kind];
  if (kind !== "function" || !is_user_code) return "library";
  return id % 4 ? `user-${id % 4}` : "user";
}

/** Takes coordinates in CSS pixels, and aligns edges to device pixels. */
export class Painter {
  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.scale = devicePixelRatio;
    this.width = canvas.clientWidth;
    this.height = canvas.clientHeight;
    const [width, height] = [this.width, this.height].map((size) => Math.round(size * this.scale));
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.context.reset();
    this.context.scale(this.scale, this.scale);
    this.context.font = `11px ${getComputedStyle(canvas).fontFamily}`;
    this.context.textBaseline = "middle";
    this.fillColor = "";
  }

  /** @param {string} color */
  setFill(color) {
    if (color !== this.fillColor) this.context.fillStyle = resolveColor((this.fillColor = color));
  }

  /** @param {string} color @param {number} lineWidth */
  setStroke(color, lineWidth) {
    this.context.strokeStyle = resolveColor(color);
    this.context.lineWidth = lineWidth;
  }

  /** @param {number} position */
  snapToPixel(position) {
    return Math.round(position * this.scale) / this.scale;
  }

  /** Fills at least one device pixel. @param {string} color @param {number} x @param {number} y @param {number} width @param {number} height */
  fillRect(color, x, y, width, height, radius = 0) {
    const [left, top, minSize] = [this.snapToPixel(x), this.snapToPixel(y), 1 / this.scale];
    const snappedWidth = Math.max(this.snapToPixel(x + width) - left, minSize);
    const snappedHeight = Math.max(this.snapToPixel(y + height) - top, minSize);
    this.setFill(color);
    if (radius && snappedWidth > 3 * radius) {
      this.context.beginPath();
      this.context.roundRect(left, top, snappedWidth, snappedHeight, radius);
      this.context.fill();
    } else this.context.fillRect(left, top, snappedWidth, snappedHeight);
  }

  /** @param {string} color @param {number} x @param {number} y @param {number} width @param {number} height */
  strokeRect(color, x, y, width, height) {
    const snappedWidth = Math.max(this.snapToPixel(width), 1);
    this.setStroke(color, 1.5);
    this.context.beginPath();
    this.context.roundRect(this.snapToPixel(x), this.snapToPixel(y), snappedWidth, height, 2);
    this.context.stroke();
  }

  /** @param {string} color @param {number} x @param {number} y @param {number} toX @param {number} toY */
  drawLine(color, x, y, toX, toY) {
    this.setStroke(color, 1);
    this.context.stroke(new Path2D(`M${x} ${y}L${toX} ${toY}`));
  }

  /** Draws a horizontal or vertical dashed line. @param {string} color @param {number} x @param {number} y @param {number} width @param {number} height */
  drawDashes(color, x, y, width, height) {
    for (let dx = 0; dx < width; dx += 7)
      this.fillRect(color, x + dx, y, Math.min(4, width - dx), 1);
    for (let dy = 0; dy < height; dy += 7)
      this.fillRect(color, x, y + dy, 1, Math.min(4, height - dy));
  }

  /** Draws a triangle that points down at (x, y). @param {string} color @param {number} x @param {number} y */
  drawMarker(color, x, y) {
    this.setFill(color);
    this.context.fill(new Path2D(`M${x} ${y}l-4 -6h8z`));
  }

  /** Hatching marks missing data. @param {number} x @param {number} y @param {number} width @param {number} height */
  drawHatching(x, y, width, height) {
    this.fillRect("raised", x, y, width, height);
    if (width < 3) return;
    this.drawClipped(x, y, width, height, () => {
      this.setStroke("line", 1.5);
      this.context.beginPath();
      for (let lineX = x - height; lineX < x + width; lineX += 8) {
        this.context.moveTo(lineX, y + height);
        this.context.lineTo(lineX + height, y);
      }
      this.context.stroke();
    });
  }

  /** @param {number} x @param {number} y @param {number} width @param {number} height @param {() => void} draw */
  drawClipped(x, y, width, height, draw) {
    this.context.save();
    this.context.beginPath();
    this.context.rect(x, y, width, height);
    this.context.clip();
    draw();
    this.context.restore();
    this.fillColor = "";
  }

  /** @param {string} text */
  measureText(text) {
    return this.context.measureText(text).width;
  }

  /** @param {string} color @param {string} text @param {number} x @param {number} y @param {CanvasTextAlign} [align] */
  drawText(color, text, x, y, align = "left") {
    this.setFill(color);
    this.context.textAlign = align;
    this.context.fillText(text, this.snapToPixel(x), this.snapToPixel(y));
  }

  /** Returns the width used. @param {string} color @param {string} text @param {number} x @param {number} y @param {number} maxWidth */
  drawTruncatedText(color, text, x, y, maxWidth) {
    let truncated = text;
    let width = this.measureText(text);
    for (let length = text.length; width > maxWidth; width = this.measureText(truncated)) {
      length = Math.min(length - 1, Math.floor((length * maxWidth) / width));
      if (length < 2) return maxWidth;
      truncated = `${text.slice(0, length)}…`;
    }
    this.drawText(color, truncated, x, y);
    return width;
  }
}

/**
 * Redraws a canvas when its inputs, its size, the theme or the pixel density change. Returns a
 * function that requests a repaint.
 * @param {HTMLElement} canvas @param {() => unknown[]} getInputs @param {(painter: Painter) => void} draw
 */
export function bindCanvas(canvas, getInputs, draw) {
  let requestId = 0;
  const requestRepaint = () => {
    requestId ||= requestAnimationFrame(() => {
      requestId = 0;
      if (canvas.clientWidth) draw(new Painter(/** @type {HTMLCanvasElement} */ (canvas)));
    });
  };
  watchState(() => [state.isDark, ...getInputs()], requestRepaint);
  new ResizeObserver(requestRepaint).observe(canvas);
  const handleDensityChange = () => {
    requestRepaint();
    const densityQuery = matchMedia(`(resolution: ${devicePixelRatio}dppx)`);
    densityQuery.addEventListener("change", handleDensityChange, { once: true });
  };
  handleDensityChange();
  return requestRepaint;
}
