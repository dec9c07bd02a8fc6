// The frame chart and, under it, the chart of the selected zone's time in the same frames.

import * as actions from "./actions.js";
import { getChartExtent, panExtent, setChart, zoomExtent } from "./actions.js";
import { bindCanvas, getSiteColor } from "./canvas.js";
import { bindDrag, bindTooltip, bindWheel, clamp, getElement, getPointerPosition } from "./dom.js";
import { formatCount, formatDuration } from "./format.js";
import * as frameBars from "./frame-bars.js";
import { AXIS_HEIGHT, LEFT_MARGIN, Plot, describeFrame } from "./frame-bars.js";
import { findMaxRow } from "./frames.js";
import { getEmbeddedRows, getSite, memoize, state, watchState } from "./store.js";

/** @import { Painter } from "./canvas.js" */
/** @import { Frames } from "./frames.js" */

const canvas = getElement("chart");
const plot = new Plot(canvas, getChartExtent);

const getBars = memoize(
  () => [state.frames, state.chart, canvas.clientWidth, devicePixelRatio],
  () => (state.frames ? plot.computeBars(state.frames) : []),
);

/** @param {Painter} painter @param {Frames} frames */
function drawFrames(painter, frames) {
  const bottom = painter.height - AXIS_HEIGHT;
  const maxNs = frameBars.computeScaleMax(frames, getBars());
  frameBars.drawBars(painter, plot, frames, getBars(), maxNs, true);
  const underlineWidth = Math.max(plot.rowToX(1) - plot.rowToX(0), 2);
  for (const row of getEmbeddedRows()) {
    const x = plot.rowToX(row + 0.5) - underlineWidth / 2;
    if (plot.rowToX(row) >= LEFT_MARGIN) painter.fillRect("text", x, bottom + 1, underlineWidth, 2);
  }
  drawAxis(painter, frames, bottom);
}

/** @param {Painter} painter @param {Frames} frames @param {number} bottom */
function drawAxis(painter, frames, bottom) {
  const { row, range } = state;
  const selectedX = row === undefined || range ? -Infinity : plot.rowToX(row + 0.5);
  frameBars.drawFrameNumbers(painter, plot, frames, selectedX);
  drawSelection(painter, bottom);
  if (row !== undefined && selectedX >= LEFT_MARGIN && selectedX <= LEFT_MARGIN + plot.width) {
    const label = `${frames.columns.number[row]}`;
    const width = painter.measureText(label) + 12;
    const x = clamp(selectedX - width / 2, 0, painter.width - width - 2);
    painter.fillRect("text", x, bottom + 2, width, 15, 4);
    painter.drawText("card", label, x + width / 2, bottom + 10, "center");
  }
}

/** @param {Painter} painter @param {number} bottom */
function drawSelection(painter, bottom) {
  const { row, range } = state;
  painter.drawClipped(LEFT_MARGIN - 3, 0, plot.width + 6, bottom, () => {
    if (range) {
      const [left, right] = [plot.rowToX(range.first), plot.rowToX(range.last + 1)];
      painter.fillRect("tint", left, 0, right - left, bottom);
      for (const x of [left, right]) painter.fillRect("accent", x - 0.5, 0, 1, bottom);
    } else if (row !== undefined) {
      const width = Math.max(plot.rowToX(row + 1) - plot.rowToX(row), 11);
      painter.fillRect("tint", plot.rowToX(row + 0.5) - width / 2, 0, width, bottom);
    }
  });
}

/** @param {Painter} painter */
function drawZoneTimes(painter) {
  const { zone, zoneTimes } = state;
  const timesNs = zoneTimes.value;
  if (!zone) return;
  if (!timesNs)
    return painter.drawText("dim", zoneTimes.placeholder, LEFT_MARGIN, painter.height / 2 - 4);
  const bottom = painter.height - 6;
  const values = getBars().map(
    (bar) => timesNs[findMaxRow(timesNs, bar.firstRow, bar.stopRow)] ?? NaN,
  );
  const maxNs = Math.max(...values.filter((value) => value > 0), 0);
  const color = getSiteColor(zone.site) === "gc" ? "hitch" : "work";
  if (maxNs) painter.drawText("dim", formatDuration(maxNs), LEFT_MARGIN - 7, 7, "right");
  painter.drawClipped(LEFT_MARGIN, 0, plot.width, painter.height, () => {
    let unknownFromX = NaN;
    for (const [index, { x, width }] of getBars().entries()) {
      const height = Math.max((values[index] / maxNs) * (bottom - 2), 1);
      if (values[index] > 0) painter.fillRect(color, x, bottom - height, width, height);
      if (!Number.isNaN(values[index])) continue;
      if (Number.isNaN(unknownFromX)) unknownFromX = x;
      if (!Number.isNaN(values[index + 1] ?? 0)) {
        painter.drawHatching(unknownFromX, 2, x + width - unknownFromX, bottom - 2);
        unknownFromX = NaN;
      }
    }
  });
  painter.fillRect("line", LEFT_MARGIN, bottom, plot.width, 1);
  return drawSelection(painter, bottom);
}

function renderZoneHeading() {
  const { zone, zoneTimes, frames } = state;
  getElement("zone-strip").hidden = !zone || !frames?.count;
  if (!zone) return;
  const { name, location } = getSite(zone.site);
  const knownNs = zoneTimes.value?.filter((ns) => !Number.isNaN(ns));
  const sortedNs = knownNs?.filter((ns) => ns > 0).toSorted();
  const unknownCount = (zoneTimes.value?.length ?? 0) - (knownNs?.length ?? 0);
  getElement("zone-name").textContent = name;
  getElement("zone-metrics").textContent = [
    location,
    sortedNs && `in ${formatCount(sortedNs.length, "frame")}`,
    sortedNs?.length &&
      `median ${formatDuration(sortedNs[(sortedNs.length - 1) >> 1])}, most ${formatDuration(sortedNs[sortedNs.length - 1])}`,
    unknownCount && `unknown in ${formatCount(unknownCount, "frame")}: muted, or not recorded`,
  ]
    .filter(Boolean)
    .join(" · ");
}

/** @param {HTMLElement} element @param {() => Float64Array | undefined} getZoneTimes */
function bindPointerEvents(element, getZoneTimes) {
  /** @param {MouseEvent} event */
  const getX = (event) => getPointerPosition(element, event).x;
  bindDrag(
    element,
    (downEvent) => {
      const anchorRow = Math.floor(plot.xToRow(getX(downEvent)));
      return (event) => actions.selectRange(anchorRow, Math.floor(plot.xToRow(getX(event))));
    },
    (downEvent) => {
      const row = plot.pickRow(state.frames, getX(downEvent), getZoneTimes());
      if (row !== undefined) actions.selectRow(row);
    },
  );
  bindWheel(
    element,
    (factor, x) => setChart(zoomExtent(getChartExtent(), factor, (x - LEFT_MARGIN) / plot.width)),
    (pixels) => setChart(panExtent(getChartExtent(), pixels / plot.width)),
  );
  bindTooltip(element, (event) => {
    const row = plot.pickRow(state.frames, getX(event), getZoneTimes());
    if (!state.frames || row === undefined) return undefined;
    const lines = describeFrame(state.frames, row);
    const timeNs = getZoneTimes()?.[row];
    if (timeNs === undefined) return lines;
    const timeText = Number.isNaN(timeNs) ? "unknown" : formatDuration(timeNs);
    return [`${getElement("zone-name").textContent}: ${timeText}`, lines[0]];
  });
}

export function initFrameChart() {
  const zoneCanvas = getElement("zone-chart");
  const getInputs = () => [state.frames, state.chart, state.row, state.range];
  bindCanvas(
    canvas,
    getInputs,
    (painter) => state.frames?.count && drawFrames(painter, state.frames),
  );
  bindCanvas(zoneCanvas, () => [...getInputs(), state.zone, state.zoneTimes], drawZoneTimes);
  watchState(() => [state.zone, state.zoneTimes, state.frames], renderZoneHeading);
  bindPointerEvents(canvas, () => undefined);
  bindPointerEvents(zoneCanvas, () => state.zoneTimes.value);
  watchState(getInputs, () => {
    const { frames, row } = state;
    getElement("frames").hidden = !frames?.count;
    if (!frames || row === undefined) return;
    canvas.ariaValueMin = `${frames.columns.number[0]}`;
    canvas.ariaValueMax = `${frames.columns.number.at(-1)}`;
    canvas.ariaValueNow = `${frames.columns.number[row]}`;
    canvas.ariaValueText = `${describeFrame(frames, row)[0]}`;
  });
}
