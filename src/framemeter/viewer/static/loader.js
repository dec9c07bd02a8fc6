// Fetches the data that the selection needs, and polls for what a running program has added.

import { followLatestFrames, selectInitialFrame, setChart } from "./actions.js";
import { SERVER_STOPPED_MESSAGE, embeddedData, fetchResponse } from "./api.js";
import { unpackColumn, unpackTrack } from "./api.js";
import { unpackEmbeddedTracks } from "./embedded-zones.js";
import { extendColumn, unpackFrames } from "./frames.js";
import { LOADING, getStatisticsThread, state, updateState, watchState } from "./store.js";
import { parseFragment, parseIntegers, restoreSelection, serializeSelection } from "./url-state.js";

const POLL_INTERVAL_MS = 500;
// The delay after a poll, as a multiple of its duration. Following a capture of any length then
// takes at most about a tenth of the server's time.
const POLL_BACKOFF_FACTOR = 9;
// The timeline prefetches this fraction of its width beyond each edge, for panning.
const PREFETCH_FRACTION = 0.25;

/** URL parameters that the next poll will apply. @type {URLSearchParams | undefined} */
let pendingParams = parseFragment(location.href);
let wakePoller = () => {};

/** @param {unknown} error */
function getErrorMessage(error) {
  return error instanceof Error ? error.message : `${error}`;
}

/** @param {URLSearchParams} params */
export function navigateTo(params) {
  pendingParams = params;
  wakePoller();
}

/** Only this function changes `state.capture` and `state.frames`, so they stay consistent. */
async function refreshCapture() {
  const { capture: previous, sites } = state;
  const capture = await fetchResponse("state", {
    epoch: previous?.epoch ?? -1,
    first_site: sites.length,
  });
  if ("waiting_reason" in capture) {
    const error = capture.waiting_reason ?? "Waiting for the program to start recording…";
    return updateState({ error });
  }
  const isReplaced = capture.epoch !== previous?.epoch;
  const isSameRun = capture.run_id === previous?.run_id;
  const requestedParams = pendingParams;
  let params = requestedParams;
  if (isReplaced) params ??= isSameRun ? serializeSelection() : new URLSearchParams();
  let series = state.frames?.count ? state.series : capture.main_series;
  if (params) series = parseIntegers(params, "series", 1)?.[0] ?? capture.main_series;
  if (!capture.series[series]?.frame_count) series = capture.main_series;

  const cachedFrames = isReplaced || series !== state.series ? undefined : state.frames;
  let frames = cachedFrames;
  if (!frames || capture.series[series].frame_count > frames.count) {
    const query = { epoch: capture.epoch, series, first_row: cachedFrames?.count ?? 0 };
    const response = await fetchResponse("frames", query);
    if (response.stale) return undefined;
    frames = await unpackFrames(response, cachedFrames);
  }
  if (pendingParams === requestedParams) pendingParams = undefined;
  const hasChanged =
    isReplaced ||
    /** @type {const} */ (["duration_ns", "is_live", "warnings"]).some(
      (key) => `${capture[key]}` !== `${previous?.[key]}`,
    );
  const wasEmpty = !cachedFrames?.count && (hasChanged || !cachedFrames);
  const isFollowing = state.isFollowing || (isReplaced && !isSameRun);
  if (hasChanged) updateState({ capture });
  if (capture.sites.length)
    updateState({ sites: [...state.sites.slice(0, capture.first_site), ...capture.sites] });
  updateState({ series, frames, error: "" });
  if (!cachedFrames) resetSelection(isReplaced);
  if (capture.is_live && isFollowing) {
    if (hasChanged || !cachedFrames) followLatestFrames();
  } else if (
    (wasEmpty && (isFollowing || !cachedFrames || frames.count)) ||
    (previous?.is_live && isFollowing)
  ) {
    setChart(undefined);
    selectInitialFrame();
  }
  if (params) restoreSelection(params);
  return undefined;
}

/** @param {boolean} includeZones */
function resetSelection(includeZones) {
  updateState({ row: undefined, range: undefined, chart: undefined, scope: "all" });
  updateState({ thread: undefined, searchResult: undefined });
  updateState({ frameDetail: LOADING, rangeDetail: LOADING, overview: LOADING });
  updateState({ statistics: LOADING, zoneTimes: LOADING, findings: LOADING });
  if (includeZones) updateState({ zone: undefined, tracks: LOADING });
}

async function pollCapture() {
  for (;;) {
    const startMs = performance.now();
    await refreshCapture().catch((error) => updateState({ error: getErrorMessage(error) }));
    const backoffMs = state.capture?.is_live
      ? POLL_BACKOFF_FACTOR * (performance.now() - startMs)
      : 0;
    await new Promise((resolve) => {
      wakePoller = () => resolve(undefined);
      if (pendingParams && !state.error) setTimeout(wakePoller);
      else if (!embeddedData && state.error !== SERVER_STOPPED_MESSAGE)
        setTimeout(wakePoller, Math.max(POLL_INTERVAL_MS, backoffMs));
    });
  }
}

/**
 * Refetches an endpoint whenever its query changes, or its response is `pending`. One request is in
 * flight at a time, and the next request uses the latest query.
 * @template {keyof Responses} Endpoint
 * @param {Endpoint} endpoint
 * @param {() => Query | false | undefined} getQuery Returns no query if no data is needed.
 * @param {(response: Responses[Endpoint], query: Query) => unknown} onResponse
 * @param {(failure: Loadable<never>) => void} onError
 */
function syncEndpoint(endpoint, getQuery, onResponse, onError) {
  const getKey = () => {
    const query = state.capture && state.frames && getQuery();
    return query
      ? JSON.stringify({ epoch: state.capture?.epoch, series: state.series, ...query })
      : "";
  };
  let isFetching = false;
  let fetchedKey = "";
  async function fetchLatest() {
    if (isFetching) return;
    isFetching = true;
    for (let key = getKey(); key && key !== fetchedKey; key = getKey()) {
      const query = JSON.parse(key);
      fetchedKey = key;
      try {
        const response = await fetchResponse(endpoint, query);
        const isCurrent = query.epoch === state.capture?.epoch && query.series === state.series;
        if (response.stale || !isCurrent) continue;
        await onResponse(response, query);
        if (response.pending) fetchedKey = "";
      } catch (error) {
        onError({ placeholder: getErrorMessage(error) });
      }
    }
    if (!getKey()) fetchedKey = "";
    isFetching = false;
  }
  watchState(() => [getKey()], fetchLatest);
}

/** Returns a value that changes every two seconds while the capture grows, and when it ends. */
function getRevision() {
  const { capture } = state;
  return capture?.is_live ? Math.floor(capture.duration_ns / 2e9) : `${capture?.duration_ns} end`;
}

/** Findings read the whole capture, so their revision changes only when it has grown by 10%. */
function getFindingsRevision() {
  const revision = getRevision();
  return typeof revision === "number"
    ? Math.floor(Math.log(revision + 1) / Math.log(1.1))
    : revision;
}

function getStatisticsSpan() {
  const { scope, range, row } = state;
  if (scope === "range" && range) return `${range.first}-${range.last}`;
  return scope === "frame" ? `${row}-${row}` : scope;
}

function syncTracks() {
  if (embeddedData) {
    const { zones, responses } = embeddedData;
    return unpackEmbeddedTracks(zones, responses.state.duration_ns).then((value) => {
      watchState(
        () => [state.tracks],
        () => state.tracks.value || updateState({ tracks: { value } }),
      );
      return updateState({});
    });
  }
  return syncEndpoint(
    "timeline",
    () => {
      const { view, timelineWidth: width, capture } = state;
      const marginNs = (view.to - view.from) * PREFETCH_FRACTION;
      const [from_ns, to_ns] = [Math.floor(view.from - marginNs), Math.ceil(view.to + marginNs)];
      const revision = Math.min(capture?.duration_ns ?? 0, to_ns + 2e9);
      const pixels = Math.round(width * (1 + 2 * PREFETCH_FRACTION));
      return width > 0 && { from_ns, to_ns, pixels, revision };
    },
    async (response) => {
      const tracks = await Promise.all(response.tracks.map(unpackTrack));
      updateState({ tracks: { value: { bucketNs: response.bucket_ns, tracks } } });
    },
    (tracks) => updateState({ tracks }),
  );
}

function syncZoneTimes() {
  const getLoadedCount = () => state.zoneTimes.value?.length ?? 0;
  syncEndpoint(
    "zone_times",
    () =>
      getLoadedCount() < (state.frames?.count ?? 0) &&
      state.zone && { ...state.zone, first_row: getLoadedCount() },
    async ({ first_row, times_ns }, { site, thread }) => {
      const values = await unpackColumn(times_ns);
      const { zone, zoneTimes } = state;
      if (zone?.site === site && zone.thread === thread && first_row === getLoadedCount())
        updateState({ zoneTimes: { value: extendColumn(zoneTimes.value, first_row, values) } });
    },
    (zoneTimes) => state.zoneTimes.value || updateState({ zoneTimes }),
  );
}

export function initLoader() {
  // `location` is not used, since the page may already have overwritten the new fragment.
  addEventListener("hashchange", ({ newURL }) => navigateTo(parseFragment(newURL)));
  syncEndpoint(
    "frame",
    () => state.row !== undefined && { row: state.row },
    (value) => updateState({ frameDetail: { value } }),
    (frameDetail) => updateState({ frameDetail }),
  );
  syncTracks();
  syncEndpoint(
    "range",
    () => state.range && { span: `${state.range.first}-${state.range.last}` },
    (value) => updateState({ rangeDetail: { value } }),
    (rangeDetail) => updateState({ rangeDetail }),
  );
  // The server handles one request at a time, so the slow requests wait for the first paint.
  const hasFirstPaint = () =>
    state.tracks !== LOADING && (state.frameDetail !== LOADING || state.row === undefined);
  syncEndpoint(
    "overview",
    () => hasFirstPaint() && { revision: `${getRevision()} ${state.frames?.hitchRows.length}` },
    (value) => updateState({ overview: { value } }),
    (overview) => updateState({ overview }),
  );
  syncEndpoint(
    "findings",
    () => state.overview !== LOADING && { revision: getFindingsRevision() },
    (value) => updateState({ findings: { value } }),
    (findings) => state.findings.value || updateState({ findings }),
  );
  syncEndpoint(
    "statistics",
    () =>
      ["zones", "flame"].includes(state.tab) && {
        thread: getStatisticsThread(),
        span: getStatisticsSpan(),
        revision: state.scope === "all" ? getRevision() : 0,
      },
    (value) => updateState({ statistics: "pending" in value ? LOADING : { value } }),
    (statistics) => updateState({ statistics }),
  );
  syncZoneTimes();
  const canIndex = () => !embeddedData && !state.capture?.is_live && state.overview !== LOADING;
  syncEndpoint(
    "index",
    () => canIndex() && { revision: getRevision() },
    ({ progress }) => updateState({ indexProgress: progress }),
    () => updateState({ indexProgress: 1 }),
  );
  return pollCapture();
}
