// The page's state. Components watch it, and never call one another.

/** @import { Frames } from "./frames.js" */

export const LOADING = { placeholder: "Reading the capture…" };

export const state = {
  /** @type {CaptureState | undefined} */
  capture: undefined,
  /** The reason that the capture cannot be loaded or refreshed, if any. */
  error: "",
  /** @type {SiteInfo[]} */
  sites: [],
  series: 0,
  /** @type {Frames | undefined} */
  frames: undefined,
  isFollowing: true,
  /** The fraction of the capture that the server has indexed. */
  indexProgress: 1,

  /** The selected frame. @type {number | undefined} */
  row: undefined,
  /** @type {RowRange | undefined} */
  range: undefined,
  /** The zone that is charted across frames. @type {{site: number, thread: number} | undefined} */
  zone: undefined,
  /** @type {ZoneCall | undefined} */
  searchResult: undefined,
  search: "",
  tab: "summary",
  /** What the zone statistics cover: "frame", "range", "all" or "startup". */
  scope: "all",
  /** @type {number | undefined} */
  thread: undefined,
  /** The rows in the frame chart, or undefined for all rows. @type {Extent | undefined} */
  chart: undefined,
  /** The time range of the timeline. @type {Extent} */
  view: { from: 0, to: 1 },
  timelineWidth: 0,
  /** @type {Set<number>} */
  collapsedThreads: new Set(),
  /** @type {{key: keyof ZoneRow, descending: boolean}} */
  sort: { key: "self_ns", descending: true },
  /** The path that the flame graph is zoomed to. */
  flamePath: "",
  isDark: false,

  /** @type {Loadable<FrameDetail>} */
  frameDetail: LOADING,
  /** @type {Loadable<RangeDetail>} */
  rangeDetail: LOADING,
  /** @type {Loadable<Overview>} */
  overview: LOADING,
  /** @type {Loadable<FindingsResponse>} */
  findings: LOADING,
  /** @type {Loadable<ZoneStatistics>} */
  statistics: LOADING,
  /** @type {Loadable<Tracks>} */
  tracks: LOADING,
  /** The charted zone's time in each frame loaded so far. @type {Loadable<Float64Array>} */
  zoneTimes: LOADING,
};

/** @type {(() => void)[]} */
const watchers = [];
let isNotificationQueued = false;

/** @param {Partial<typeof state>} changes */
export function updateState(changes) {
  Object.assign(state, changes);
  if (isNotificationQueued) return;
  isNotificationQueued = true;
  queueMicrotask(() => {
    isNotificationQueued = false;
    for (const watcher of watchers) watcher();
  });
}

/** Calls `callback` after any of its inputs changes. @param {() => unknown[]} getInputs @param {() => unknown} callback */
export function watchState(getInputs, callback) {
  watchers.push(memoize(getInputs, callback));
}

/**
 * Returns a function that calls `compute` again only when an input has changed.
 * @template T @param {() => unknown[]} getInputs @param {() => T} compute @returns {() => T}
 */
export function memoize(getInputs, compute) {
  /** @type {{inputs: unknown[], result: T} | undefined} */
  let cache;
  return () => {
    const inputs = getInputs();
    if (!cache?.inputs.every((input, index) => Object.is(input, inputs[index]))) {
      cache = { inputs, result: compute() };
    }
    return cache.result;
  };
}

/** Returns the ids of the sites whose names contain the search text, or undefined without one. */
export const getMatchingSites = memoize(
  () => [state.search, state.sites],
  () => {
    const { sites } = state;
    const text = state.search.toLowerCase();
    if (!text) return undefined;
    const ids = sites.keys().filter((id) => sites[id].name.toLowerCase().includes(text));
    return new Set(ids.filter((id) => sites[id].kind !== "line"));
  },
);

/** Returns the rows of the current series whose zones and details an exported page embeds. */
export function getEmbeddedRows() {
  const { capture, series } = state;
  return (series === capture?.main_series && capture.embedded_rows) || [];
}

export function getStatisticsThread() {
  return state.thread ?? state.frames?.thread ?? state.capture?.threads[0]?.id ?? 0;
}

/** @param {number} id @returns {SiteInfo} */
export function getSite(id) {
  return state.sites[id] ?? { name: "…", kind: "library", location: "", is_user_code: false };
}

/** @param {number} id */
export function getThreadName(id) {
  return state.capture?.threads.find((thread) => thread.id === id)?.name ?? `thread ${id}`;
}
