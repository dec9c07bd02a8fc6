// The timeline's input handling: pan, zoom, hover and search.

import * as actions from "./actions.js";
import { panExtent, setView, zoomExtent } from "./actions.js";
import { embeddedData, fetchResponse } from "./api.js";
import { bindCanvas } from "./canvas.js";
import { bindDrag, bindTooltip, bindWheel, getElement, getPointerPosition } from "./dom.js";
import { findEmbeddedCall } from "./embedded-zones.js";
import { formatCount, formatDuration, formatNumber } from "./format.js";
import { describeFrame } from "./frame-bars.js";
import { findRowAtTime } from "./frames.js";
import { getMatchingSites, getSite, getThreadName, state } from "./store.js";
import { updateState, watchState } from "./store.js";
import * as tracks from "./tracks.js";
import { PINNED_HEIGHT, filterZonesByX, getLayout, xToTime } from "./tracks.js";

const HIT_RADIUS_PIXELS = 3;
const DOUBLE_CLICK_MS = 250;

const canvas = getElement("timeline");
const scroller = getElement("timeline-scroll");
let singleClickTimer = 0;
/** The search result or frame detail that was last scrolled into view. @type {unknown} */
let lastScrollTarget;

/** Returns the zone at `x`, or else the longest nearby zone. @param {Zone[]} zones @param {number} x */
function pickZone(zones, x) {
  const nearbyZones = filterZonesByX(zones, x - HIT_RADIUS_PIXELS, x + HIT_RADIUS_PIXELS);
  return (
    filterZonesByX(nearbyZones, x, x).at(0) ??
    nearbyZones.toSorted((a, b) => a.end - a.start - b.end + b.start).at(-1)
  );
}

/**
 * Returns what is under the pointer, with the lines of its tooltip.
 * @param {MouseEvent} event
 * @returns {{row?: number, zone?: Zone, thread?: number, isHeading?: boolean, lines?: (string | false | undefined)[]}}
 */
function hitTest(event) {
  const { frames } = state;
  const { x, y: canvasY } = getPointerPosition(canvas, event);
  if (!frames || canvasY < tracks.FRAMES_TOP) return {};
  const timeNs = xToTime(x);
  const row = findRowAtTime(frames, timeNs);
  if (canvasY < tracks.EVENTS_TOP)
    return row === undefined ? {} : { row, lines: describeFrame(frames, row) };
  if (canvasY < PINNED_HEIGHT) return hitTestEvents(x);
  const y = canvasY - PINNED_HEIGHT + scroller.scrollTop;
  const counter = getLayout().counters.find(({ top, bottom }) => y >= top && y < bottom)?.counter;
  if (counter && row !== undefined) {
    const valueText = `${counter.name}: ${formatNumber(counter.values[row])}`;
    return { lines: [valueText, describeFrame(frames, row)[0]] };
  }
  const layout = getLayout().threads.find(({ bottom }) => y < bottom);
  if (!layout) return {};
  const { thread, gaps } = layout.track;
  if (y < layout.top + tracks.HEADING_HEIGHT) return { thread, isHeading: true };
  const gap = gaps.find(({ start_ns, end_ns }) => start_ns <= timeNs && timeNs <= end_ns);
  if (gap) return { lines: [`No zones: ${gap.reason}`, formatDuration(gap.end_ns - gap.start_ns)] };
  const zone = pickZone(layout.lanes.find((lane) => y < lane.top + lane.height)?.zones ?? [], x);
  return zone ? { zone, thread, lines: describeZone(zone, thread) } : {};
}

/** @param {number} x */
function hitTestEvents(x) {
  for (const { thread, lanes } of state.tracks.value?.tracks ?? []) {
    const info = pickZone(lanes.get(tracks.INFO_LANE) ?? [], x);
    if (info) {
      const timeText = `At ${(info.start / 1e9).toFixed(4)} s on ${getThreadName(thread)}`;
      const countText = `And ${formatCount(info.count - 1, "more event")} in this pixel.`;
      return { lines: [info.text, timeText, info.count > 1 && countText] };
    }
    const zone = pickZone(lanes.get(tracks.GC_LANE) ?? [], x);
    if (zone) return { zone, thread, lines: describeZone(zone, thread) };
  }
  return {};
}

/** @param {Zone} zone @param {number} thread */
function describeZone(zone, thread) {
  const { name, location, kind } = getSite(zone.site);
  return [
    name,
    `${zone.isUnfinished ? "At least " : ""}${formatDuration(zone.end - zone.start)}`,
    zone.text,
    [location, kind, getThreadName(thread)].filter(Boolean).join(" · "),
    zone.count > 1 && `The longest of ${formatCount(zone.count, "zone")} in this pixel.`,
  ];
}

/** @param {PointerEvent} event */
function handleClick(event) {
  const { row, zone, thread, isHeading } = hitTest(event);
  if (row !== undefined) actions.selectRow(row);
  else if (isHeading && thread !== undefined) {
    const collapsedThreads = state.collapsedThreads.symmetricDifference(new Set([thread]));
    updateState({ collapsedThreads });
  } else {
    updateState({ searchResult: undefined });
    // The zone chart moves the timeline down, which would make a second click miss its zone.
    clearTimeout(singleClickTimer);
    singleClickTimer = setTimeout(actions.selectZone, DOUBLE_CLICK_MS, zone?.site, thread ?? 0);
  }
}

/** @param {boolean} backward */
async function goToNextMatch(backward) {
  const { capture, search, searchResult, view } = state;
  const [sites, loadedTracks] = [getMatchingSites(), state.tracks.value];
  if (!capture || !sites?.size) return;
  /** @param {number} fromNs @returns {Promise<ZoneCall | null>} */
  const findCall = async (fromNs) => {
    if (embeddedData)
      return loadedTracks ? findEmbeddedCall(loadedTracks, sites, fromNs, backward) : null;
    const query = { text: search, from_ns: Math.round(fromNs), backward: +backward };
    const response = await fetchResponse("search", { epoch: capture.epoch, ...query });
    return response.pending && search === state.search ? findCall(fromNs) : response.call;
  };
  const status = getElement("matches");
  status.textContent = "Searching…";
  const startNs = searchResult?.start_ns ?? (backward ? view.to : view.from);
  const wrapAroundNs = backward ? 2 * capture.duration_ns : -1;
  const call = (await findCall(startNs)) ?? (await findCall(wrapAroundNs));
  if (search !== state.search) return;
  status.textContent = call ? formatDuration(call.end_ns - call.start_ns) : "No calls";
  if (!call) return;
  const row = state.frames && findRowAtTime(state.frames, call.start_ns);
  if (row !== undefined) actions.setRow(row);
  actions.setViewAround(call.start_ns, call.end_ns, 1);
  const collapsedThreads = state.collapsedThreads.difference(new Set([call.thread]));
  updateState({ searchResult: call, collapsedThreads });
}

function initSearch() {
  const input = /** @type {HTMLInputElement} */ (getElement("search"));
  const status = getElement("matches");
  input.addEventListener("input", () =>
    updateState({ search: input.value, searchResult: undefined }),
  );
  input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    goToNextMatch(event.shiftKey).catch((error) => (status.textContent = error.message));
  });
  watchState(
    () => [state.search],
    () => {
      const count = getMatchingSites()?.size;
      input.value = state.search;
      status.textContent =
        count === undefined ? "" : count ? formatCount(count, "zone") : "No match";
    },
  );
}

/** Scrolls a hitch's cause or a search result into view, once for each. */
function scrollToHighlight() {
  const target = state.searchResult ?? state.frameDetail.value;
  if (target === lastScrollTarget || state.zone) return;
  for (const { track, lanes } of getLayout().threads) {
    const lane = lanes.find(({ zones }) =>
      zones.some((zone) => tracks.isHighlighted(zone, track.thread)),
    );
    if (!lane) continue;
    lastScrollTarget = target;
    const minTop = lane.top + 2 * lane.height + PINNED_HEIGHT - scroller.clientHeight;
    scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, minTop), lane.top - lane.height);
    return;
  }
}

export function initTimeline() {
  const requestRepaint = bindCanvas(
    canvas,
    () => {
      const { view, row, range, zone, searchResult, frameDetail, collapsedThreads } = state;
      const selection = [view, row, range, zone, searchResult, frameDetail, collapsedThreads];
      return [...selection, state.tracks, state.frames, state.timelineWidth, getMatchingSites()];
    },
    (painter) => {
      const overflowHeight = getLayout().height + PINNED_HEIGHT - painter.height;
      getElement("timeline-height").style.height = `${Math.max(overflowHeight, 0)}px`;
      scrollToHighlight();
      if (state.timelineWidth) tracks.drawTimeline(painter, scroller.scrollTop);
      canvas.ariaBusy = `${!state.tracks.value}`;
    },
  );
  scroller.addEventListener("scroll", requestRepaint);
  new ResizeObserver(() => updateState({ timelineWidth: canvas.clientWidth })).observe(canvas);
  bindTooltip(canvas, (event) => hitTest(event).lines);
  bindWheel(
    canvas,
    (factor, x) => setView(zoomExtent(state.view, factor, x / state.timelineWidth)),
    (pixels) => setView(panExtent(state.view, pixels / state.timelineWidth)),
  );
  bindDrag(
    canvas,
    (downEvent) => {
      const [view, scrollTop] = [state.view, scroller.scrollTop];
      return (event) => {
        setView(panExtent(view, (downEvent.clientX - event.clientX) / state.timelineWidth));
        scroller.scrollTop = scrollTop + downEvent.clientY - event.clientY;
      };
    },
    handleClick,
  );
  canvas.addEventListener("dblclick", (event) => {
    const { zone } = hitTest(event);
    clearTimeout(singleClickTimer);
    if (zone) actions.setViewAround(zone.start, zone.end);
  });
  initSearch();
}
