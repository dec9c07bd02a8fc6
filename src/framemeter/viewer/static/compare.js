// The comparison page: both sides' frames on one scale, and tables of the changes.

import { MIN_CHART_ROWS, clampExtent, panExtent, zoomExtent } from "./actions.js";
import { embeddedData, fetchResponse } from "./api.js";
import { bindCanvas } from "./canvas.js";
import * as dom from "./dom.js";
import { getElement, h, setChildren } from "./dom.js";
import { formatInteger, formatMs } from "./format.js";
import * as frameBars from "./frame-bars.js";
import { unpackFrames } from "./frames.js";
import { state, updateState } from "./store.js";
import { initTheme } from "./theme.js";

/** @import { Frames } from "./frames.js" */
/** @typedef {{file: string, series: number, frames: Frames, captureIndex: number}} Run */
/** @typedef {{name: string, runs: Run[], run: Run, plot: frameBars.Plot, requestRepaint: () => void}} Side */

// When only work is charted, the scale ends at this multiple of its 95th percentile.
const WORK_SCALE_FACTOR = 1.5;

/** @type {Side[]} */
const sides = [];
let includeWaits = false;

function getRowCount() {
  return Math.max(...sides.map((side) => side.run.frames.count));
}

function getExtent() {
  return state.chart ?? { from: 0, to: getRowCount() };
}

/** @param {Extent} extent */
function setExtent(extent) {
  updateState({ chart: clampExtent(extent, MIN_CHART_ROWS, getRowCount()) });
}

function computeSharedScaleMax() {
  const maximaNs = sides.map(({ run: { frames }, plot }) =>
    includeWaits
      ? frameBars.computeScaleMax(frames, plot.computeBars(frames))
      : WORK_SCALE_FACTOR * 1e6 * (frames.statistics?.work_ms.p95 ?? 0),
  );
  return Math.max(...maximaNs, 1000);
}

/** Each capture's own page is served under its index. @param {Run} run @param {number} [row] */
function getCaptureUrl({ captureIndex, series, frames }, row) {
  const frameParam = row === undefined ? "" : `&frame=${frames.columns.number[row]}`;
  return `${captureIndex}/#series=${series}${frameParam}`;
}

/** @param {Side} side */
function renderSide({ name, runs, run }) {
  const { statistics, hitchRows, count } = run.frames;
  getElement(`${name}-file`).textContent = runs.length > 1 ? "" : run.file;
  getElement(`${name}-run`).hidden = runs.length < 2;
  getElement(`${name}-open`).hidden = !!embeddedData;
  getElement(`${name}-open`).setAttribute("href", getCaptureUrl(run));
  getElement(`${name}-chart`).ariaLabel = `The frames of ${run.file}`;
  const metrics = dom.createMetrics([
    ["Frames", formatInteger(count)],
    ["FPS", statistics?.fps.toFixed(1) ?? "unknown"],
    ["Typical work", statistics ? formatMs(statistics.work_ms.p50) : "unknown"],
    ["Hitches", formatInteger(hitchRows.length), hitchRows.length > 0],
  ]);
  setChildren(getElement(`${name}-metrics`), ...metrics);
  for (const side of sides) side.requestRepaint();
}

/** @param {string} name @param {Run[]} runs @returns {Side} */
function createSide(name, runs) {
  const canvas = getElement(`${name}-chart`);
  const plot = new frameBars.Plot(canvas, getExtent);
  const requestRepaint = bindCanvas(
    canvas,
    () => [state.chart],
    (painter) => {
      const { frames } = side.run;
      const bars = plot.computeBars(frames);
      frameBars.drawBars(painter, plot, frames, bars, computeSharedScaleMax(), includeWaits);
      frameBars.drawFrameNumbers(painter, plot, frames);
    },
  );
  const side = { name, runs, run: runs[0], plot, requestRepaint };
  /** @param {MouseEvent} event */
  const pickRow = (event) => plot.pickRow(side.run.frames, dom.getPointerPosition(canvas, event).x);
  dom.bindTooltip(canvas, (event) => {
    const row = pickRow(event);
    return row === undefined ? undefined : frameBars.describeFrame(side.run.frames, row);
  });
  dom.bindWheel(
    canvas,
    (factor, x) =>
      setExtent(zoomExtent(getExtent(), factor, (x - frameBars.LEFT_MARGIN) / plot.width)),
    (pixels) => setExtent(panExtent(getExtent(), pixels / plot.width)),
  );
  canvas.addEventListener("click", (event) => {
    const row = pickRow(event);
    if (!embeddedData && row !== undefined) open(getCaptureUrl(side.run, row));
  });
  dom.setOptions(
    `${name}-run`,
    runs.map((run, index) => [`${index}`, run.file]),
    "0",
  );
  dom.bindSelect(`${name}-run`, (index) => {
    side.run = runs[Number(index)];
    updateState({ chart: undefined });
    renderSide(side);
  });
  return side;
}

/** @param {ComparisonTable} table */
function createChangeTable({ title, rows, omitted_count }) {
  const maxAmount = Math.max(...rows.flatMap((row) => row.amounts ?? []));
  const rowElements = rows.map(
    ({ name, location, before, after, change, trend, notes, amounts }) => {
      const meters = (amounts ?? []).map((amount) => dom.createMeter("work", amount / maxAmount));
      const noteElements = notes.map((note) => h("p", note));
      const nameCell = h("td.name", h("span", name), h("span.dim", location), ...noteElements);
      nameCell.title = `${name}\n${location}`;
      const cells = [h("td", before, meters[0]), h("td", after, meters[1]), h("td.change", change)];
      return h(`tr.${trend}`, nameCell, ...cells, h("td.change", trend));
    },
  );
  const headers = [h("th.name", h("h2", title)), "Before", "After", "Change", ""];
  return h(
    maxAmount > 0 ? "section.card.has-meters" : "section.card",
    dom.createTable(headers, rowElements),
    omitted_count > 0 && h("p.note", `And ${formatInteger(omitted_count)} more.`),
  );
}

/** @param {ComparisonResponse} comparison */
async function renderComparison({
  verdict,
  title,
  reason,
  before,
  after,
  tables,
  notes,
  warnings,
}) {
  getElement("verdict").textContent = title;
  getElement("verdict").dataset.verdict = verdict;
  getElement("reason").textContent = reason;
  getElement("hint").textContent =
    `Both charts are on one scale. Scroll to zoom${embeddedData ? "" : ", or click a frame to open it"}.`;
  setChildren(getElement("warnings"), ...warnings.map((warning) => h("p", warning)));
  setChildren(
    getElement("changes"),
    h("p.note", notes.join(" ")),
    ...tables.map(createChangeTable),
  );
  const runs = await Promise.all(
    [...before, ...after].map(async ({ file, series, frames }, captureIndex) => {
      return { file, series, captureIndex, frames: await unpackFrames(frames) };
    }),
  );
  sides.push(createSide("before", runs.slice(0, before.length)));
  sides.push(createSide("after", runs.slice(before.length)));
  sides.forEach(renderSide);
  dom.bindSelect("chart-mode", (mode) => {
    includeWaits = mode === "frames";
    sides.forEach(renderSide);
  });
  getElement("comparison").hidden = false;
  getElement("splash").hidden = true;
}

initTheme();
await fetchResponse("comparison", {}).then(
  renderComparison,
  (error) => (getElement("splash").textContent = error.message),
);
