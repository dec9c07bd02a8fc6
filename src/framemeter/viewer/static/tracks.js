// Lays out and draws the timeline: a ruler, the frames and events, then threads and counters.

import { getSiteColor } from "./canvas.js";
import { clamp } from "./dom.js";
import { formatDuration, formatMs, formatNumber, formatTick, roundUpStep } from "./format.js";
import { bisectRight, countHitches, findMaxRow, getFrameEnd, isHitch } from "./frames.js";
import { getMatchingSites, getSite, getThreadName, memoize, state } from "./store.js";

/** @import { Painter } from "./canvas.js" */
/** @import { Frames } from "./frames.js" */
/** @typedef {ReturnType<typeof getLayout>} Layout */

export const GC_LANE = -1;
export const INFO_LANE = -2;
export const FRAMES_TOP = 19;
export const EVENTS_TOP = 38;
/** The height of the ruler, frames and events, which do not scroll. */
export const PINNED_HEIGHT = 56;
export const HEADING_HEIGHT = 19;
const LANE_HEIGHT = 18;
const WRAPPER_LANE_HEIGHT = 4;
const COUNTER_HEIGHT = 40;
// A zone that spans more frames than this is taken to be the game loop or one of its callers.
const MIN_LOOP_FRAMES = 20;
const FADED_ALPHA = 0.2;

/** @param {number} timeNs */
function timeToX(timeNs) {
  const { view, timelineWidth } = state;
  return ((timeNs - view.from) / (view.to - view.from)) * timelineWidth;
}

/** @param {number} x */
export function xToTime(x) {
  const { view, timelineWidth } = state;
  return view.from + (x / timelineWidth) * (view.to - view.from);
}

/** The GPU comes first, where a deep stack cannot hide it, and then the frame thread. @param {Track} track */
function getSortKey({ thread }) {
  return getThreadName(thread) === "GPU" ? -2 : thread === state.frames?.thread ? -1 : thread;
}

/** Counts the lanes that only wrap the program (as runpy does) or its game loop. @param {Track} track */
function countWrapperLanes({ lanes }) {
  const starts = state.frames?.columns.start ?? [];
  const stack = [];
  for (let zones = lanes.get(0); zones?.length === 1; zones = lanes.get(stack.length))
    stack.push(zones[0]);
  const loopDepth = stack.findLastIndex(
    ({ start, end }) => bisectRight(starts, end) - bisectRight(starts, start) > MIN_LOOP_FRAMES,
  );
  const programDepth = stack.findIndex(({ site }) => getSite(site).is_user_code);
  return Math.max(loopDepth, programDepth);
}

/** Returns the y positions of threads, lanes and counters, relative to the scrolling area. */
export const getLayout = memoize(
  () => [state.tracks, state.collapsedThreads, state.frames, state.sites],
  () => {
    let y = 0;
    const tracks = state.tracks.value?.tracks.toSorted((a, b) => getSortKey(a) - getSortKey(b));
    const threads = (tracks ?? []).map((track) => {
      const top = y;
      const wrapperCount = countWrapperLanes(track);
      const isCollapsed = state.collapsedThreads.has(track.thread);
      const laneCount = isCollapsed ? 0 : Math.max(0, ...track.lanes.keys()) + 1;
      y += HEADING_HEIGHT;
      const lanes = Array.from({ length: laneCount }, (_, lane) => {
        const height = lane < wrapperCount ? WRAPPER_LANE_HEIGHT : LANE_HEIGHT;
        y += height;
        return { top: y - height, height, zones: track.lanes.get(lane) ?? [] };
      });
      y += 3;
      return { track, top, bottom: y, lanes };
    });
    const counters = (state.frames?.count ? state.frames.counters : []).map((counter) => {
      y += COUNTER_HEIGHT;
      return { counter, top: y - COUNTER_HEIGHT, bottom: y };
    });
    return { threads, counters, height: y };
  },
);

/** Returns the zones that overlap a range of x coordinates. @param {Zone[]} zones @param {number} left @param {number} right */
export function filterZonesByX(zones, left, right) {
  const [fromNs, toNs] = [xToTime(left), xToTime(right)];
  return zones.filter((zone) => zone.end >= fromNs && zone.start <= toNs);
}

/** Whether `zone` is the search result, the charted zone, or the hitch's cause. @param {Zone} zone @param {number} thread */
export function isHighlighted(zone, thread) {
  const { searchResult, zone: selectedZone, frames, range } = state;
  if (searchResult) return searchResult.site === zone.site && searchResult.start_ns === zone.start;
  if (selectedZone) return selectedZone.site === zone.site && selectedZone.thread === thread;
  const detail = state.frameDetail.value;
  if (!detail?.is_hitch || !frames || range || detail.causes[0]?.site !== zone.site) return false;
  const middleNs = (zone.start + zone.end) / 2;
  return middleNs > frames.columns.start[detail.row] && middleNs < getFrameEnd(frames, detail.row);
}

/** @param {Zone} zone */
function formatZoneLabel({ site, text }) {
  const { name, kind } = getSite(site);
  return text ? `${name} ${kind === "load" ? text.split(/[/\\]/).at(-1) : text}` : name;
}

/** @param {Painter} painter @param {Zone[]} lane @param {number} top @param {number} height @param {number} [thread] */
function drawLane(painter, lane, top, height, thread) {
  const { context } = painter;
  const matchingSites = getMatchingSites();
  const bucketWidth = timeToX(state.view.from + (state.tracks.value?.bucketNs ?? 0));
  const zones = filterZonesByX(lane, -2, painter.width);
  const pixelsPerNs = timeToX(state.view.from + 1);
  /** @param {Zone} zone */
  const isSubpixel = (zone) => (zone.end - zone.start) * pixelsPerNs < 1;
  // Most zones in a wide view are under a pixel. If opaque, they would look as costly as long zones.
  for (const [site, siteZones] of Map.groupBy(zones.filter(isSubpixel), (zone) => zone.site)) {
    const color = getSiteColor(site);
    if (matchingSites) context.globalAlpha = matchingSites.has(site) ? 1 : FADED_ALPHA;
    else context.globalAlpha = color === "gc" ? 1 : 0.55;
    for (const { start, count } of siteZones) {
      const width = count > 1 ? Math.max(bucketWidth, 1) : 1;
      painter.fillRect(color, timeToX(start), top, width, height - 1);
    }
  }
  const isFullHeight = height > WRAPPER_LANE_HEIGHT;
  for (const zone of zones) {
    if (isSubpixel(zone)) continue;
    const x = Math.max(timeToX(zone.start), -4);
    const fullWidth = Math.min(timeToX(zone.end), painter.width + 4) - x;
    const width = fullWidth > 3 ? fullWidth - 1 : fullWidth;
    context.globalAlpha = matchingSites?.has(zone.site) === false ? FADED_ALPHA : 1;
    painter.fillRect(getSiteColor(zone.site), x, top, width, height - 1, isFullHeight ? 3 : 0);
    if (width > 26 && isFullHeight) {
      const [left, y] = [Math.max(x, 0) + 5, top + height / 2];
      const maxWidth = x + width - left - 3;
      const usedWidth =
        painter.drawTruncatedText("text", formatZoneLabel(zone), left, y, maxWidth) + 7;
      const durationText = formatDuration(zone.end - zone.start);
      if (!zone.isUnfinished && usedWidth + painter.measureText(durationText) < maxWidth) {
        context.globalAlpha *= 0.72;
        painter.drawText("text", durationText, left + usedWidth, y);
      }
    }
    context.globalAlpha = 1;
    if (thread !== undefined && width > 3 && isHighlighted(zone, thread)) {
      const color = state.zone || state.searchResult ? "text" : "hitch";
      painter.strokeRect(color, x, top, width, height - 1);
    }
  }
  context.globalAlpha = 1;
}

/** @param {Painter} painter @param {Layout["threads"][number]} layout @param {number} offsetY */
function drawThread(painter, { track, top, bottom, lanes }, offsetY) {
  const heading = `${lanes.length ? "▾" : "▸"} ${getThreadName(track.thread)}`;
  const headingY = top + offsetY + HEADING_HEIGHT / 2 + 1;
  for (const { start_ns, end_ns, reason } of track.gaps) {
    const left = Math.max(timeToX(start_ns), -4);
    const right = Math.min(timeToX(end_ns), painter.width + 4);
    if (right <= left) continue;
    painter.drawHatching(left, top + offsetY, right - left, bottom - top);
    const label = reason === "reading" ? "Reading…" : `No zones: ${reason}`;
    const labelLeft = Math.max(left, painter.measureText(heading) + 16);
    if (right - labelLeft > painter.measureText(label) + 12)
      painter.drawText("text", label, (labelLeft + right) / 2, headingY, "center");
  }
  if (top) painter.fillRect("line", 0, top + offsetY, painter.width, 1);
  painter.drawTruncatedText("dim", heading, 8, headingY, painter.width - 16);
  for (const lane of lanes) {
    const y = lane.top + offsetY;
    if (y > PINNED_HEIGHT - LANE_HEIGHT && y < painter.height)
      drawLane(painter, lane.zones, y, lane.height, track.thread);
  }
}

/** Returns the visible frames, with the frames that share a pixel in one bucket. */
const getFrameBuckets = memoize(
  () => [state.frames, state.view, state.timelineWidth],
  () => {
    const { frames, view } = state;
    if (!frames) return [];
    const { start } = frames.columns;
    const buckets = [];
    let firstRow = Math.max(bisectRight(start, view.from) - 1, 0);
    while (firstRow < frames.count && start[firstRow] < view.to) {
      const x = timeToX(start[firstRow]);
      const stopRow = Math.max(bisectRight(start, xToTime(x + 1)) - 1, firstRow + 1);
      const left = Math.max(x, -4);
      const right = Math.min(timeToX(getFrameEnd(frames, stopRow - 1)), state.timelineWidth + 4);
      if (right > left) buckets.push({ firstRow, stopRow, left, right });
      firstRow = stopRow;
    }
    return buckets;
  },
);

/** @param {Painter} painter @param {Frames} frames @param {Layout["counters"][number]} layout @param {number} offsetY */
function drawCounter(painter, frames, { counter, top, bottom }, offsetY) {
  const { name, values } = counter;
  const buckets = getFrameBuckets();
  const maxima = buckets.map(
    ({ firstRow, stopRow }) => values[findMaxRow(values, firstRow, stopRow)],
  );
  const finiteMaxima = maxima.filter(Number.isFinite);
  const [min, max] = [Math.min(0, ...finiteMaxima), Math.max(0, ...finiteMaxima)];
  const [baseY, height] = [bottom + offsetY - 3, bottom - top - HEADING_HEIGHT - 3];
  painter.fillRect("line", 0, top + offsetY, painter.width, 1);
  for (const [index, { left, right }] of buckets.entries()) {
    if (!Number.isFinite(maxima[index])) continue;
    const y = baseY - ((maxima[index] - min) / (max - min || 1)) * height;
    painter.fillRect("tint", left, y, right - left, baseY - y);
    painter.fillRect("work", left, y - 1, right - left, 1.5);
  }
  const headingY = top + offsetY + HEADING_HEIGHT / 2 + 1;
  const nameWidth = painter.drawTruncatedText("dim", name, 8, headingY, painter.width / 2);
  if (state.row !== undefined && !state.range) {
    const text = `${formatNumber(values[state.row])} in frame ${frames.columns.number[state.row]}`;
    painter.drawText("text", text, nameWidth + 16, headingY);
  }
  if (finiteMaxima.length) {
    const text = `up to ${formatNumber(Math.max(...finiteMaxima))}`;
    painter.drawText("dim", text, painter.width - 8, headingY, "right");
  }
}

/** @param {Painter} painter @param {Frames} frames */
function drawFrames(painter, frames) {
  const { number, start, duration } = frames.columns;
  const y = FRAMES_TOP + LANE_HEIGHT / 2;
  if (frames.count && !number[0] && timeToX(start[0]) > 60) {
    painter.drawText("dim", "Start-up", Math.max(timeToX(0), 0) + 8, y);
  }
  for (const { firstRow: row, stopRow, left, right } of getFrameBuckets()) {
    const width = right - left - (right - left > 3 ? 1 : 0);
    const hasHitch = countHitches(frames, row, stopRow - 1) > 0;
    const hasLabel = width > 26;
    const color = hasHitch ? (hasLabel ? "alert-tint" : "hitch") : hasLabel ? "raised" : "wait";
    painter.fillRect(color, left, FRAMES_TOP, width, LANE_HEIGHT - 1, 3);
    if (!hasLabel) continue;
    const x = Math.max(left, 0) + 5;
    const fullLabel = `Frame ${number[row]} · ${formatMs(duration[row] / 1e6)}`;
    const label = painter.measureText(fullLabel) < right - x - 4 ? fullLabel : `${number[row]}`;
    const textColor = isHitch(frames, row) ? "alert" : row === state.row ? "text" : "dim";
    painter.drawTruncatedText(textColor, label, x, y, right - x - 2);
  }
}

/** @param {Painter} painter */
function drawEvents(painter) {
  const tracks = state.tracks.value?.tracks ?? [];
  /** @param {number} lane */
  const getVisibleZones = (lane) =>
    tracks.flatMap((track) => filterZonesByX(track.lanes.get(lane) ?? [], 0, painter.width));
  const pauses = getVisibleZones(GC_LANE);
  const infos = getVisibleZones(INFO_LANE).toSorted((a, b) => a.start - b.start);
  const y = EVENTS_TOP + LANE_HEIGHT / 2 - 1;
  const firstX = Math.min(...[...pauses, ...infos.slice(0, 1)].map((zone) => timeToX(zone.start)));
  if (firstX > 100) painter.drawText("dim", "GC and events", 8, y);
  drawLane(painter, pauses, EVENTS_TOP, LANE_HEIGHT - 2);
  for (const [index, info] of infos.entries()) {
    const x = timeToX(info.start);
    const maxWidth = (infos[index + 1] ? timeToX(infos[index + 1].start) : painter.width) - x - 14;
    painter.drawMarker("accent", x, y + 3);
    if (maxWidth > 24) painter.drawTruncatedText("accent", info.text ?? "", x + 7, y, maxWidth);
  }
}

/** Near the selected frame, the ruler counts from that frame's start. */
function getRulerOrigin() {
  const { frames, row, view, range } = state;
  if (!frames || row === undefined || range) return 0;
  const startNs = frames.columns.start[row];
  const distanceNs = Math.max(Math.abs(view.from - startNs), Math.abs(view.to - startNs));
  return distanceNs < Math.max(5e8, 2 * frames.columns.duration[row]) ? startNs : 0;
}

/** @param {Painter} painter */
function drawRuler(painter) {
  const { from, to } = state.view;
  const originNs = getRulerOrigin();
  const stepNs = roundUpStep(((to - from) * 90) / painter.width);
  for (let tick = Math.ceil((from - originNs) / stepNs); originNs + tick * stepNs < to; tick++) {
    const x = timeToX(originNs + tick * stepNs);
    painter.fillRect("raised", x, FRAMES_TOP, 1, painter.height);
    painter.fillRect("line", x, 4, 1, FRAMES_TOP - 5);
    const label = formatTick(tick * stepNs, stepNs);
    if (x + painter.measureText(label) + 6 < painter.width)
      painter.drawText("dim", label, x + 4, FRAMES_TOP / 2 + 1);
  }
}

/** @param {Painter} painter @param {Frames} frames @param {number} row */
function drawBudgetLine(painter, { columns }, row) {
  const x = timeToX(columns.start[row] + columns.budget[row]);
  const width = x - Math.max(timeToX(columns.start[row]), 0);
  const hasLabel = width > 170;
  if (width > 8)
    painter.drawDashes("dim", x, hasLabel ? FRAMES_TOP : EVENTS_TOP, 0, painter.height);
  if (hasLabel) painter.drawText("dim", "budget", x + 6, FRAMES_TOP + LANE_HEIGHT / 2);
}

/** @param {Painter} painter @param {number} scrollTop */
export function drawTimeline(painter, scrollTop) {
  const { frames, tracks } = state;
  if (!frames) return;
  const { width, height } = painter;
  const offsetY = PINNED_HEIGHT - scrollTop;
  const row = state.range ? undefined : state.row;
  drawRuler(painter);
  if (row !== undefined && isHitch(frames, row)) drawBudgetLine(painter, frames, row);
  drawFrames(painter, frames);
  drawEvents(painter);
  painter.fillRect("line", 0, PINNED_HEIGHT - 1, width, 1);
  painter.drawClipped(0, PINNED_HEIGHT, width, height, () => {
    const { threads, counters } = getLayout();
    /** @param {{top: number, bottom: number}} layout */
    const isVisible = ({ top, bottom }) =>
      bottom + offsetY > PINNED_HEIGHT && top + offsetY < height;
    for (const layout of threads.filter(isVisible)) drawThread(painter, layout, offsetY);
    for (const layout of counters.filter(isVisible)) drawCounter(painter, frames, layout, offsetY);
    if (threads.length) return;
    const y = clamp(getLayout().height + offsetY + 30, PINNED_HEIGHT + 30, height - 14);
    const text = tracks.value ? "No zones here." : tracks.placeholder;
    painter.drawText("dim", text, width / 2, y, "center");
  });
  if (row === undefined) return;
  const edgesNs = [frames.columns.start[row], getFrameEnd(frames, row)];
  const [left, right] = edgesNs.map((ns) => clamp(timeToX(ns), -4, width + 4));
  const color = isHitch(frames, row) ? "hitch" : "accent";
  painter.fillRect(color, left, FRAMES_TOP - 1, Math.max(right - left, 2), 2);
}
