// The bar chart of frame times, shared by the viewer and the comparison page.

import { clamp } from "./dom.js";
import { formatCount, formatMs, formatNumber, roundUpStep } from "./format.js";
import { bisectRight, findLongestRow, findMaxRow, findRowByNumber, isHitch } from "./frames.js";

/** @import { Painter } from "./canvas.js" */
/** @import { Frames } from "./frames.js" */

export const LEFT_MARGIN = 58;
export const AXIS_HEIGHT = 19;
const RIGHT_MARGIN = 12;
const TOP_MARGIN = 12;
// One very long frame would flatten the other bars, so the scale ends at this many typical frames.
const MAX_TYPICAL_FRAMES = 5;
const SNAP_PIXELS = 5;
const MAX_AXIS_LABELS = 200;

/** Maps frame rows to x coordinates on a canvas. */
export class Plot {
  /** @param {HTMLElement} canvas @param {() => Extent} getExtent */
  constructor(canvas, getExtent) {
    this.canvas = canvas;
    this.getExtent = getExtent;
  }

  get width() {
    return this.canvas.clientWidth - LEFT_MARGIN - RIGHT_MARGIN;
  }

  /** @param {number} row */
  rowToX(row) {
    const { from, to } = this.getExtent();
    return LEFT_MARGIN + ((row - from) / (to - from)) * this.width;
  }

  /** @param {number} x */
  xToRow(x) {
    const { from, to } = this.getExtent();
    return from + ((x - LEFT_MARGIN) / this.width) * (to - from);
  }

  /**
   * Returns a bar per frame or, where frames share a pixel, a bar per pixel with its maxima.
   * @param {Frames} frames
   */
  computeBars({ count, columns }) {
    const { from, to } = this.getExtent();
    const rowsPerBar = Math.max((to - from) / (this.width * devicePixelRatio), 1);
    const bars = [];
    const endRow = Math.min(to, count);
    for (let index = Math.floor(from / rowsPerBar); index * rowsPerBar < endRow; index++) {
      const firstRow = Math.ceil(index * rowsPerBar);
      const stopRow = Math.min(Math.ceil((index + 1) * rowsPerBar), count);
      if (firstRow >= stopRow) continue;
      const [x, right] = [this.rowToX(index * rowsPerBar), this.rowToX((index + 1) * rowsPerBar)];
      const width = right - x - (right - x >= 4 ? 1 : 0);
      const longestRow = findMaxRow(columns.duration, firstRow, stopRow);
      const maxWorkRow = findMaxRow(columns.work, firstRow, stopRow);
      bars.push({ x, width, firstRow, stopRow, longestRow, maxWorkRow });
    }
    return bars;
  }

  /**
   * Returns the row for a pointer at `x`: a nearby hitch, or else the maximum under the pointer.
   * @param {Frames | undefined} frames @param {number} x @param {Float64Array} [values]
   */
  pickRow(frames, x, values) {
    const isInside = frames?.count && this.xToRow(x - SNAP_PIXELS) < frames.count;
    if (!isInside || x < LEFT_MARGIN - SNAP_PIXELS) return undefined;
    const { duration } = frames.columns;
    const radius = this.rowToX(1) - this.rowToX(0) < SNAP_PIXELS ? SNAP_PIXELS : 0;
    /** @param {number} offset */
    const getRow = (offset) => clamp(Math.floor(this.xToRow(x + offset)), 0, frames.count - 1);
    const nearbyRow = findMaxRow(values ?? duration, getRow(-radius), getRow(radius) + 1);
    if (values || isHitch(frames, nearbyRow)) return nearbyRow;
    return findMaxRow(duration, getRow(radius ? -0.5 : 0), getRow(radius ? 0.5 : 0) + 1);
  }
}

/** @typedef {ReturnType<Plot["computeBars"]>} Bars */

/** Returns the time at the top of the chart, in nanoseconds. @param {Frames} frames @param {Bars} bars */
export function computeScaleMax({ columns, statistics }, bars) {
  const budgetNs = columns.budget[bars.at(-1)?.firstRow ?? 0];
  const longestNs = Math.max(...bars.map((bar) => columns.duration[bar.longestRow]));
  const typicalNs = Math.max(budgetNs, (statistics?.frame_ms.p50 ?? 0) * 1e6);
  return clamp(longestNs, budgetNs * 1.25, typicalNs * MAX_TYPICAL_FRAMES);
}

/**
 * @param {Painter} painter @param {Plot} plot @param {Frames} frames @param {Bars} bars
 * @param {number} maxNs @param {boolean} includeWaits Whether to draw whole frames, or only work.
 */
export function drawBars(painter, plot, frames, bars, maxNs, includeWaits) {
  const { columns, hitchRows } = frames;
  const { number, duration, work, present, budget } = columns;
  const bottom = painter.height - AXIS_HEIGHT;
  const budgetNs = budget[bars.at(-1)?.firstRow ?? 0];
  /** @param {number} ns */
  const timeToY = (ns) => bottom - Math.min(ns / maxNs, 1) * (bottom - TOP_MARGIN);

  const stepNs = roundUpStep((maxNs * 20) / (bottom - TOP_MARGIN));
  for (let ns = stepNs; ns <= maxNs; ns += stepNs) {
    if (budgetNs <= maxNs && Math.abs(timeToY(ns) - timeToY(budgetNs)) < 12) continue;
    painter.fillRect("raised", LEFT_MARGIN, timeToY(ns), plot.width, 1);
    painter.drawText("dim", `${formatNumber(ns / 1e6)} ms`, LEFT_MARGIN - 7, timeToY(ns), "right");
  }
  if (budgetNs <= maxNs)
    painter.drawText("text", formatMs(budgetNs / 1e6), LEFT_MARGIN - 7, timeToY(budgetNs), "right");

  painter.drawClipped(LEFT_MARGIN, 0, plot.width, painter.height, () => {
    /** @param {string} color @param {{x: number, width: number}} bar @param {number} fromNs @param {number} toNs */
    const drawSegment = (color, { x, width }, fromNs, toNs) => {
      const height = timeToY(fromNs) - timeToY(toNs);
      if (!fromNs || height > 0.4) painter.fillRect(color, x, timeToY(toNs), width, height);
    };
    /** @param {string} color @param {{x: number, width: number}} bar @param {number} row */
    const drawWork = (color, bar, row) => {
      drawSegment(color, bar, 0, work[row] - present[row]);
      drawSegment("present", bar, work[row] - present[row], work[row]);
    };
    if (includeWaits) for (const bar of bars) drawSegment("wait", bar, 0, duration[bar.longestRow]);
    for (const bar of bars) drawWork("work", bar, bar.maxWorkRow);
    for (const bar of bars) {
      const lastRow = bar.stopRow - 1;
      const previousRow = Math.max(bar.firstRow - 1, 0);
      const hasMissingFrames = number[lastRow] - number[previousRow] > lastRow - previousRow;
      if (hasMissingFrames) painter.drawDashes("alert", bar.x, TOP_MARGIN, 0, bottom - TOP_MARGIN);
      const firstHitch = bisectRight(hitchRows, bar.firstRow - 1);
      const barHitchRows = hitchRows.subarray(firstHitch, bisectRight(hitchRows, lastRow));
      if (!barHitchRows.length) continue;
      const row = findLongestRow(frames, barHitchRows);
      const [centerX, width] = [bar.x + bar.width / 2, Math.max(bar.width, 2)];
      const hitchBar = { x: centerX - width / 2, width };
      if (includeWaits) drawSegment("hitch-wait", hitchBar, work[row], duration[row]);
      drawWork("hitch", hitchBar, row);
      painter.drawMarker("hitch", centerX, timeToY((includeWaits ? duration : work)[row]) - 3);
    }
    for (const bar of bars) {
      const isTruncated = (includeWaits ? duration[bar.longestRow] : work[bar.maxWorkRow]) > maxNs;
      if (isTruncated) painter.fillRect("card", bar.x - 1, TOP_MARGIN + 5, bar.width + 3, 2);
    }
    let fromX = LEFT_MARGIN;
    for (const [index, { firstRow }] of bars.entries()) {
      const nextBar = bars[index + 1];
      if (nextBar && budget[nextBar.firstRow] === budget[firstRow]) continue;
      const toX = nextBar?.x ?? LEFT_MARGIN + plot.width;
      if (budget[firstRow] <= maxNs)
        painter.drawDashes("text", fromX, timeToY(budget[firstRow]), toX - fromX, 0);
      fromX = toX;
    }
  });
  painter.fillRect("line", LEFT_MARGIN, bottom, plot.width, 1);
}

/**
 * Labels the x axis with frame numbers, except near `selectedX`.
 * @param {Painter} painter @param {Plot} plot @param {Frames} frames @param {number} selectedX
 */
export function drawFrameNumbers(painter, plot, frames, selectedX = -Infinity) {
  const { columns, count } = frames;
  const { from, to } = plot.getExtent();
  const step = Math.max(roundUpStep(((to - from) * 90) / plot.width), 1);
  const first = Math.ceil(columns.number[Math.ceil(from)] / step) * step;
  const last = columns.number[Math.min(Math.ceil(to), count) - 1];
  for (
    let number = first;
    number <= last && number < first + MAX_AXIS_LABELS * step;
    number += step
  ) {
    const row = findRowByNumber(frames, number);
    const x = plot.rowToX(row + 0.5);
    if (columns.number[row] !== number || Math.abs(x - selectedX) < 44) continue;
    painter.drawText("dim", `${number}`, x, painter.height - AXIS_HEIGHT + 10, "center");
  }
}

/** Returns the lines of a frame's tooltip. @param {Frames} frames @param {number} row */
export function describeFrame(frames, row) {
  const { number, start, duration, work, present, wait, budget } = frames.columns;
  /** @param {Float64Array} column */
  const formatCell = (column) => formatMs(column[row] / 1e6);
  const missingCount = row && number[row] - number[row - 1] - 1;
  return [
    `Frame ${number[row]}: ${formatCell(duration)}${isHitch(frames, row) ? ", a hitch" : ""}`,
    `Work ${formatCell(work)} (present ${formatCell(present)}), wait ${formatCell(wait)}`,
    `Budget ${formatCell(budget)}. At ${(start[row] / 1e9).toFixed(2)} s.`,
    missingCount > 0 && `Missing before it: ${formatCount(missingCount, "frame")}.`,
  ];
}
