// State changes made by the mouse, the keyboard and the URL. Any selection pauses a live view.

import { clamp } from "./dom.js";
import { bisectRight, findWorstRow, getFrameEnd } from "./frames.js";
import { LOADING, getEmbeddedRows, state, updateState } from "./store.js";

export const MIN_CHART_ROWS = 10;
const MIN_VIEW_NS = 200;
const LIVE_CHART_ROWS = 600;

/** @returns {Extent} */
export function getChartExtent() {
  return state.chart ?? { from: 0, to: Math.max(state.frames?.count ?? 0, MIN_CHART_ROWS) };
}

/** Fits an extent within 0 to `maxSize`. @param {Extent} extent @param {number} minSize @param {number} maxSize */
export function clampExtent({ from, to }, minSize, maxSize) {
  const size = clamp(to - from, minSize, maxSize);
  const start = clamp((from + to - size) / 2, 0, Math.max(maxSize - size, 0));
  return { from: start, to: start + size };
}

/** @param {Extent} extent @param {number} factor @param {number} pivotFraction The point that stays fixed, from 0 to 1. */
export function zoomExtent({ from, to }, factor, pivotFraction) {
  const pivot = from + (to - from) * pivotFraction;
  return { from: pivot - (pivot - from) * factor, to: pivot + (to - pivot) * factor };
}

/** @param {Extent} extent @param {number} fraction The distance, relative to the extent's size. */
export function panExtent({ from, to }, fraction) {
  return { from: from + (to - from) * fraction, to: to + (to - from) * fraction };
}

/** @param {Extent | undefined} extent The rows to chart, or undefined for all rows. */
export function setChart(extent) {
  const count = state.frames?.count ?? 0;
  const chart = extent && extent.to - extent.from < count ? extent : undefined;
  updateState({ chart: chart && clampExtent(chart, MIN_CHART_ROWS, count), isFollowing: false });
}

/** @param {Extent} extent */
export function setView(extent) {
  const view = clampExtent(extent, MIN_VIEW_NS, state.capture?.duration_ns ?? 0);
  updateState({ view, isFollowing: false });
}

/** @param {number} fromNs @param {number} toNs @param {number} [marginFraction] */
export function setViewAround(fromNs, toNs, marginFraction = 0.03) {
  setView(zoomExtent({ from: fromNs, to: toNs }, 1 + 2 * marginFraction, 0.5));
}

/** Fits the timeline to the selected range, the selected frame, or else the whole capture. */
export function fitView() {
  const { frames, range, row } = state;
  const rows = range ?? (row === undefined ? undefined : { first: row, last: row });
  if (frames && rows)
    setViewAround(frames.columns.start[rows.first], getFrameEnd(frames, rows.last));
  else setViewAround(0, state.capture?.duration_ns ?? 0);
}

/** Selects a frame without moving the timeline. @param {number} requestedRow */
export function setRow(requestedRow) {
  const count = state.frames?.count;
  if (!count) return;
  const row = clamp(requestedRow, 0, count - 1);
  const { from, to } = getChartExtent();
  if (row < from || row + 1 > to)
    setChart({ from: row - (to - from) / 2, to: row + (to - from) / 2 });
  updateState({ row, isFollowing: false });
}

/** @param {number} row */
export function selectRow(row) {
  setRow(row);
  clearRange();
  updateState({ searchResult: undefined });
  fitView();
}

/** @param {number} anchorRow @param {number} focusRow */
export function selectRange(anchorRow, focusRow) {
  const lastRow = (state.frames?.count ?? 0) - 1;
  if (lastRow < 0) return;
  const [a, b] = [clamp(anchorRow, 0, lastRow), clamp(focusRow, 0, lastRow)];
  updateState({ range: { first: Math.min(a, b), last: Math.max(a, b) }, scope: "range" });
  fitView();
}

export function clearRange() {
  const scope = state.scope === "range" ? "all" : state.scope;
  updateState({ range: undefined, rangeDetail: LOADING, scope });
}

/** Moves the end of the range that is not the selected frame. @param {number} step */
export function extendRange(step) {
  const { range, row = 0 } = state;
  if (!range) selectRange(row, row + step);
  else if (range.last === row) selectRange(row, range.first + step);
  else selectRange(range.first, range.last + step);
}

/** Returns the row of the next or previous hitch, if there is one. @param {1 | -1} direction */
export function findAdjacentHitch(direction) {
  const { frames, row = 0 } = state;
  if (!frames) return undefined;
  const { hitchRows } = frames;
  const index = direction > 0 ? bisectRight(hitchRows, row) : bisectRight(hitchRows, row - 1) - 1;
  return /** @type {number | undefined} */ (hitchRows[index]);
}

/** @param {1 | -1} direction */
export function selectAdjacentHitch(direction) {
  const row = findAdjacentHitch(direction);
  if (row !== undefined) selectRow(row);
}

/** An exported page lists its embedded frames worst first, or in the requested order. */
export function selectInitialFrame() {
  const embeddedRows = getEmbeddedRows();
  if (embeddedRows.length) selectRow(embeddedRows[0]);
  else selectWorstFrame();
}

export function selectWorstFrame() {
  if (state.frames?.count) selectRow(findWorstRow(state.frames));
  else fitView();
}

/** @param {number | null | undefined} site @param {number} thread */
export function selectZone(site, thread) {
  if (state.zone?.site === site && state.zone?.thread === thread) return;
  updateState({ zone: site ? { site, thread } : undefined, zoneTimes: LOADING });
}

/** Charts the latest frames, and selects the latest hitch among them or else the latest frame. */
export function followLatestFrames() {
  const { frames } = state;
  if (frames?.count) {
    const from = Math.max(frames.count - LIVE_CHART_ROWS, 0);
    const hitchRow = frames.hitchRows.at(-1) ?? -1;
    selectRow(hitchRow >= from ? hitchRow : frames.count - 1);
    updateState({ chart: { from, to: from + LIVE_CHART_ROWS } });
  } else fitView();
  updateState({ isFollowing: true });
}

export function toggleFollowing() {
  if (!state.capture?.is_live) return;
  if (state.isFollowing) updateState({ isFollowing: false });
  else followLatestFrames();
}
