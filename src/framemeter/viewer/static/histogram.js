// The histogram of frame times. Counts are on a log scale, so that a single hitch is visible.

import { selectRow } from "./actions.js";
import { bindCanvas } from "./canvas.js";
import { bindTooltip, clamp, getElement, getPointerPosition } from "./dom.js";
import { formatCount, formatInteger, formatMs, formatNumber, roundUpStep } from "./format.js";
import { isHitch } from "./frames.js";
import { memoize, state } from "./store.js";

/** @import { Painter } from "./canvas.js" */

const LEFT_MARGIN = 58;
const RIGHT_MARGIN = 20;
const TOP_MARGIN = 32;
const AXIS_HEIGHT = 24;
const MAX_BINS = 160;
// Frames longer than this multiple of the budget or the median share the last bin.
const MAX_TYPICAL_FRAMES = 8;

const canvas = getElement("histogram-chart");

/** Interpolates linearly, as NumPy does. @param {Float64Array} sorted @param {number} fraction */
function computeQuantile(sorted, fraction) {
  const index = fraction * (sorted.length - 1);
  const [low, high] = [sorted[Math.floor(index)], sorted[Math.ceil(index)]];
  return low + (index % 1) * (high - low);
}

const getHistogram = memoize(
  () => [state.frames, state.range],
  () => {
    const { frames, range } = state;
    if (!frames?.count) return undefined;
    const { first, last } = range ?? { first: 0, last: frames.count - 1 };
    const { duration, budget } = frames.columns;
    const sorted = duration.slice(first, last + 1).toSorted();
    const [medianNs, p99Ns, maxNs] = [0.5, 0.99, 1].map((q) => computeQuantile(sorted, q));
    const limitNs = MAX_TYPICAL_FRAMES * Math.max(medianNs, budget[last]);
    const axisNs = Math.max(Math.min(maxNs, limitNs), 1.25 * budget[last]);
    const binNs = roundUpStep(axisNs / MAX_BINS);
    const binCount = Math.floor(axisNs / binNs) + 1;
    const bins = Array.from({ length: binCount }, () => ({ count: 0, longestRow: -1 }));
    for (let row = first; row <= last; row++) {
      const bin = bins[Math.min(Math.floor(duration[row] / binNs), binCount - 1)];
      if (!bin.count++ || duration[row] > duration[bin.longestRow]) bin.longestRow = row;
    }
    const markers = Object.entries({ median: medianNs, budget: budget[last], p99: p99Ns }).map(
      ([name, ns]) => ({ ns, label: `${name} ${formatMs(ns / 1e6)}`, isBudget: name === "budget" }),
    );
    return { frames, bins, binNs, markers, frameCount: sorted.length };
  },
);

/** @param {Painter} painter */
function drawHistogram(painter) {
  const histogram = getHistogram();
  const { width, height } = painter;
  if (!histogram)
    return painter.drawText("dim", "There are no frames.", width / 2, height / 2, "center");
  const { frames, bins, binNs, markers, frameCount } = histogram;
  const [plotWidth, bottom] = [width - LEFT_MARGIN - RIGHT_MARGIN, height - AXIS_HEIGHT];
  const maxCount = Math.max(...bins.map((bin) => bin.count));
  /** @param {number} ns */
  const timeToX = (ns) => LEFT_MARGIN + (ns / (binNs * bins.length)) * plotWidth;
  /** @param {number} count */
  const countToY = (count) =>
    bottom - (Math.log(2 * count) / Math.log(2 * maxCount)) * (bottom - TOP_MARGIN);
  for (let count = 1; count <= maxCount; count *= 10) {
    painter.fillRect("raised", LEFT_MARGIN, countToY(count), plotWidth, 1);
    painter.drawText("dim", formatInteger(count), LEFT_MARGIN - 7, countToY(count), "right");
  }
  painter.drawText("dim", "frames", LEFT_MARGIN - 7, 12, "right");
  const stepNs = roundUpStep((binNs * bins.length * 70) / plotWidth);
  for (let ns = 0; ns < binNs * bins.length; ns += stepNs) {
    painter.drawText("dim", `${formatNumber(ns / 1e6)} ms`, timeToX(ns), bottom + 12, "center");
  }
  for (const [index, { count, longestRow }] of bins.entries()) {
    if (!count) continue;
    const [color, y] = [isHitch(frames, longestRow) ? "hitch" : "work", countToY(count)];
    painter.fillRect(color, timeToX(index * binNs), y, plotWidth / bins.length - 1, bottom - y);
  }
  painter.fillRect("line", LEFT_MARGIN, bottom, plotWidth, 1);
  let minLabelX = LEFT_MARGIN;
  for (const { ns, label, isBudget } of markers.toSorted((a, b) => a.ns - b.ns)) {
    const labelWidth = painter.measureText(label);
    const x = Math.min(timeToX(ns), LEFT_MARGIN + plotWidth);
    const left = Math.min(Math.max(x - labelWidth / 2, minLabelX), width - labelWidth - 4);
    painter.drawLine("dim", clamp(x, left + 8, left + labelWidth - 8), 19, x, TOP_MARGIN - 3);
    if (isBudget) painter.drawDashes("text", x - 0.5, TOP_MARGIN - 3, 0, bottom - TOP_MARGIN + 3);
    painter.drawText(isBudget ? "text" : "dim", label, left, 12);
    minLabelX = left + labelWidth + 10;
  }
  canvas.ariaLabel = `${formatCount(frameCount, "frame")}: ${markers.map(({ label }) => label).join(", ")}`;
  return undefined;
}

/** @param {MouseEvent} event */
function pickBin(event) {
  const histogram = getHistogram();
  if (!histogram) return undefined;
  const plotWidth = canvas.clientWidth - LEFT_MARGIN - RIGHT_MARGIN;
  const fraction = (getPointerPosition(canvas, event).x - LEFT_MARGIN) / plotWidth;
  const index = Math.floor(fraction * histogram.bins.length);
  const bin = histogram.bins[index];
  return bin?.count ? { ...histogram, ...bin, index } : undefined;
}

export function initHistogram() {
  bindCanvas(canvas, () => [state.frames, state.range], drawHistogram);
  bindTooltip(canvas, (event) => {
    const bin = pickBin(event);
    if (!bin) return undefined;
    const { index, binNs, bins, count, longestRow, frames } = bin;
    const [fromMs, toMs] = [index, index + 1].map((edge) => formatNumber((edge * binNs) / 1e6));
    return [
      formatCount(count, "frame"),
      index === bins.length - 1 ? `${fromMs} ms or more` : `${fromMs} to ${toMs} ms`,
      `Click for the longest, frame ${frames.columns.number[longestRow]}.`,
    ];
  });
  canvas.addEventListener("click", (event) => {
    const bin = pickBin(event);
    if (bin) selectRow(bin.longestRow);
  });
}
