// Stores the selection in the URL fragment, so that a reload or a link restores it.

import { selectRange, selectRow, selectZone, setChart, setView } from "./actions.js";
import { findRowByNumber } from "./frames.js";
import { state, updateState, watchState } from "./store.js";

export const TABS = ["summary", "tree", "zones", "flame", "histogram"];
const SCOPES = ["frame", "all", "startup"];
const DEBOUNCE_MS = 150;

/** @param {string} url */
export function parseFragment(url) {
  return new URLSearchParams(new URL(url).hash.slice(1));
}

/** Frames are stored by number, since rows change when a flight recorder drops its oldest frames. */
export function serializeSelection() {
  const { capture, frames, series, row, range, zone, chart, view, tab, scope, thread } = state;
  if (!capture || !frames || (capture.is_live && state.isFollowing)) return new URLSearchParams();
  const { number } = frames.columns;
  const values = {
    series: series !== capture.main_series && series,
    frame: row !== undefined && number[row],
    range: !!range && `${number[range.first]}-${number[range.last]}`,
    zone: !!zone && `${zone.site}-${zone.thread}`,
    tab: tab !== "summary" && tab,
    scope: scope !== (range ? "range" : "all") && scope,
    thread: thread ?? false,
    chart: !!chart && [chart.from, chart.to].map((edge) => Math.round(edge + number[0])).join("-"),
    view: `${Math.round(view.from)}-${Math.round(view.to)}`,
  };
  const entries = Object.entries(values).filter(([, value]) => value !== false);
  return new URLSearchParams(entries.map(([key, value]) => [key, `${value}`]));
}

/** Parses a parameter of `count` integers joined by hyphens. @param {URLSearchParams} params @param {string} key @param {number} count */
export function parseIntegers(params, key, count) {
  const parts = params.get(key)?.split("-") ?? [];
  const isValid = parts.length === count && parts.every((part) => /^\d{1,16}$/.test(part));
  return isValid ? parts.map(Number) : undefined;
}

/** Applies the valid parameters. Their series must already be loaded. @param {URLSearchParams} params */
export function restoreSelection(params) {
  const { frames, sites } = state;
  if (!frames) return;
  const [frame, thread] = ["frame", "thread"].map((key) => parseIntegers(params, key, 1));
  const [range, zone, chart, view] = ["range", "zone", "chart", "view"].map((key) =>
    parseIntegers(params, key, 2),
  );
  if (frame) selectRow(findRowByNumber(frames, frame[0]));
  if (range) selectRange(findRowByNumber(frames, range[0]), findRowByNumber(frames, range[1]));
  if (zone && zone[0] < sites.length) selectZone(zone[0], zone[1]);
  if (chart && frames.count) {
    const firstNumber = frames.columns.number[0];
    setChart({ from: chart[0] - firstNumber, to: chart[1] - firstNumber });
  }
  if (view) setView({ from: view[0], to: view[1] });
  updateState({
    thread: thread?.[0],
    tab: TABS.find((tab) => tab === params.get("tab")) ?? state.tab,
    scope: SCOPES.find((scope) => scope === params.get("scope")) ?? state.scope,
  });
}

function writeFragment() {
  if (state.frames) history.replaceState(null, "", `#${serializeSelection()}`);
}

export function initUrlState() {
  let timer = 0;
  watchState(
    () => [`${serializeSelection()}`],
    () => {
      // Browsers limit the rate of history updates, and a drag would exceed it.
      clearTimeout(timer);
      timer = setTimeout(writeFragment, DEBOUNCE_MS);
    },
  );
  addEventListener("hashchange", () => clearTimeout(timer));
}
