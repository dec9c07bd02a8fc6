// The header, the buttons and the keyboard shortcuts.

import * as actions from "./actions.js";
import { SERVER_STOPPED_MESSAGE } from "./api.js";
import { bindSelect, createMetrics, getElement, h, setChildren, setOptions } from "./dom.js";
import { formatCount, formatInteger, formatMs, formatPercent } from "./format.js";
import { navigateTo } from "./loader.js";
import { state, updateState, watchState } from "./store.js";
import { initTheme } from "./theme.js";
import { TABS } from "./url-state.js";

function renderHeader() {
  const { capture, frames, error, isFollowing } = state;
  getElement("main").hidden = !capture;
  getElement("splash").hidden = !!capture;
  if (error) getElement("splash").textContent = error;
  if (!capture || !frames) return;
  const { program, file, engine, embedded_rows } = capture;
  document.title = `${program} · framemeter`;
  getElement("program").textContent = program;
  const embeddedText = embedded_rows && `${formatCount(embedded_rows.length, "frame")} in full`;
  getElement("file").textContent = [file, engine, embeddedText].filter(Boolean).join(" · ");

  const hint = error === SERVER_STOPPED_MESSAGE ? ` To go on, run: framemeter view ${file}` : "";
  const warnings = [...(error ? [error + hint] : []), ...capture.warnings];
  if (warnings.join("") !== getElement("warnings").textContent) {
    setChildren(getElement("warnings"), ...warnings.map((warning) => h("p", warning)));
  }

  const series = [...capture.series.entries()].filter(([, { frame_count }]) => frame_count);
  setOptions(
    "series",
    series.map(([index, { name }]) => [`${index}`, name]),
    `${state.series}`,
  );
  getElement("series").hidden = series.length < 2;
  getElement("follow").hidden = !capture.is_live || !!error;
  getElement("follow").textContent = isFollowing ? "Live · Pause" : "Paused · Resume";
  getElement("follow").classList.toggle("active", isFollowing);

  const { statistics, hitchRows, count } = frames;
  const metrics =
    statistics &&
    createMetrics([
      ["Frames", formatInteger(count)],
      ["FPS", statistics.fps.toFixed(1)],
      ["1% low", statistics.low_1pct_fps.toFixed(statistics.low_1pct_fps >= 10 ? 0 : 1)],
      ["p99", formatMs(statistics.frame_ms.p99)],
      ["Typical work", formatMs(statistics.work_ms.p50)],
      ["Hitches", formatInteger(hitchRows.length), hitchRows.length > 0],
    ]);
  setChildren(getElement("metrics"), ...(metrics ?? []));
}

function renderButtons() {
  getElement("zoom-range").hidden = getElement("clear-range").hidden = !state.range;
  getElement("show-all").hidden = !state.chart;
  getElement("previous-hitch").toggleAttribute(
    "disabled",
    actions.findAdjacentHitch(-1) === undefined,
  );
  getElement("next-hitch").toggleAttribute("disabled", actions.findAdjacentHitch(1) === undefined);
}

function renderProgress() {
  const { indexProgress } = state;
  getElement("progress").textContent =
    indexProgress < 1 ? `Indexing ${formatPercent(indexProgress)}` : "";
}

function clearRangeAndFit() {
  actions.clearRange();
  actions.fitView();
}

/** Clears the search, or else the range, or else the zone. */
function clearSelection() {
  if (state.search) updateState({ search: "", searchResult: undefined });
  else if (state.range) clearRangeAndFit();
  else actions.selectZone(undefined, 0);
}

/** @param {number} factor */
function zoomChart(factor) {
  const extent = actions.getChartExtent();
  const pivot = ((state.row ?? 0) + 0.5 - extent.from) / (extent.to - extent.from);
  actions.setChart(actions.zoomExtent(extent, factor, pivot >= 0 && pivot <= 1 ? pivot : 0.5));
}

/** @param {number} step @param {KeyboardEvent} event */
function stepFrame(step, event) {
  if (event.shiftKey) actions.extendRange(step);
  else actions.selectRow((state.row ?? 0) + step);
}

/** @type {Record<string, (event: KeyboardEvent) => unknown>} */
const KEY_BINDINGS = {
  arrowleft: (event) => stepFrame(-1, event),
  arrowright: (event) => stepFrame(1, event),
  n: () => actions.selectAdjacentHitch(1),
  p: () => actions.selectAdjacentHitch(-1),
  x: actions.selectWorstFrame,
  "+": () => zoomChart(0.5),
  "=": () => zoomChart(0.5),
  "-": () => zoomChart(2),
  0: () => actions.setChart(undefined),
  w: () => actions.setView(actions.zoomExtent(state.view, 1 / 1.5, 0.5)),
  s: () => actions.setView(actions.zoomExtent(state.view, 1.5, 0.5)),
  a: () => actions.setView(actions.panExtent(state.view, -0.15)),
  d: () => actions.setView(actions.panExtent(state.view, 0.15)),
  f: actions.fitView,
  "/": () => getElement("search").focus(),
  "?": () => getElement("help").togglePopover(),
  " ": actions.toggleFollowing,
  escape: clearSelection,
  ...Object.fromEntries(TABS.map((tab, index) => [index + 1, () => updateState({ tab })])),
};

/** @param {KeyboardEvent} event */
function handleKeyDown(event) {
  const key = event.key.toLowerCase();
  const target = /** @type {HTMLElement} */ (event.target);
  if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(KEY_BINDINGS, key)) return;
  if (key === "escape") {
    if (getElement("help").matches(":popover-open")) return;
    if (target.matches("input")) target.blur();
  } else if (target.matches(key === " " ? "input, select, button, summary" : "input")) return;
  event.preventDefault();
  KEY_BINDINGS[key](event);
}

export function initControls() {
  const clickHandlers = {
    follow: actions.toggleFollowing,
    "previous-hitch": () => actions.selectAdjacentHitch(-1),
    "next-hitch": () => actions.selectAdjacentHitch(1),
    "worst-frame": actions.selectWorstFrame,
    "zoom-range": () =>
      state.range && actions.setChart({ from: state.range.first, to: state.range.last + 1 }),
    "clear-range": clearRangeAndFit,
    "show-all": () => actions.setChart(undefined),
    "clear-zone": () => actions.selectZone(undefined, 0),
    fit: actions.fitView,
  };
  for (const [id, handler] of Object.entries(clickHandlers))
    getElement(id).addEventListener("click", handler);
  bindSelect("series", (series) => navigateTo(new URLSearchParams({ series })));
  addEventListener("keydown", handleKeyDown);
  watchState(() => [state.capture, state.frames, state.error, state.isFollowing], renderHeader);
  watchState(() => [state.frames, state.row, state.range, state.chart], renderButtons);
  watchState(() => [state.indexProgress], renderProgress);
  initTheme();
}
