// The left panel: the selected frame's causes and source lines, or the selected range's costs.

import { selectRow } from "./actions.js";
import { bindClick, createMeter, createMetrics, createTable, getElement, h } from "./dom.js";
import { setChildren, setStyles } from "./dom.js";
import { formatCount, formatDuration, formatMs, formatNumber, formatPercent } from "./format.js";
import { countHitches, findMaxRow, findRowByNumber, getFrameEnd, isHitch } from "./frames.js";
import { state, watchState } from "./store.js";

/** @import { Frames } from "./frames.js" */

// Frame limiters and vsync match the budget only approximately.
const OVER_BUDGET_FACTOR = 1.05;

/** @param {SourceSnippet | MissingSource} source */
export function createSnippet(source) {
  if ("reason" in source) return h("p.note", source.reason);
  const { first_line, line, lines } = source;
  const indents = lines.filter(Boolean).map((text) => text.length - text.trimStart().length);
  const commonIndent = Math.min(...indents);
  const rows = lines.map((text, index) => {
    const selector = first_line + index === line ? "code.current-line" : "code";
    const row = h(selector, text.slice(commonIndent));
    row.dataset.line = `${first_line + index}`;
    return row;
  });
  return h("pre.source", ...rows);
}

/** @param {CauseInfo[]} causes @param {number} totalMs @param {boolean} isExtraTime Whether the times are a hitch's excess. */
function createCauseList(causes, totalMs, isExtraTime) {
  const firstSourceIndex = causes.findIndex((cause) => cause.source);
  return causes.map(({ label, location, detail, calls, path, extra_ms, source }, index) => {
    const callsText = calls !== null && calls > 1 && formatCount(calls, "call");
    const element = h(
      isExtraTime ? "details.cause.slow" : "details.cause",
      h(
        "summary",
        isExtraTime
          ? h("span.amount.alert", `+${formatMs(extra_ms)}`)
          : h("span.amount", formatMs(extra_ms)),
        h("span.label", label),
        createMeter(isExtraTime ? "hitch" : "work", extra_ms / totalMs),
        h("span.location", [location, callsText].filter(Boolean).join(" · ")),
      ),
      source && createSnippet(source),
      path.length > 0 && h("p.path", path.join(" › ")),
    );
    element.title = detail ?? "";
    const isExpanded = index === firstSourceIndex || (isExtraTime && causes.length === 2);
    element.toggleAttribute("open", !!source && isExpanded);
    return element;
  });
}

/**
 * Creates bars for a frame and a typical frame on one scale, with a mark at the budget.
 * @param {FrameTimes} times @param {FrameTimes | null | undefined} typicalTimes
 * @param {number} budgetMs @param {string} workColor
 */
function createComparisonBars(times, typicalTimes, budgetMs, workColor) {
  const scaleMs = Math.max(times.frame_ms, typicalTimes?.frame_ms ?? 0, budgetMs);
  /** @param {string} label @param {FrameTimes} frameTimes @param {string} color */
  const createBar = (label, { work_ms, present_ms, wait_ms }, color) => {
    const segmentsMs = { [color]: work_ms - present_ms, present: present_ms, wait: wait_ms };
    const segments = Object.entries(segmentsMs).map(([name, ms]) =>
      setStyles(h(`span.${name}`), { width: `${(Math.max(ms, 0) / scaleMs) * 100}%` }),
    );
    const budgetMark = setStyles(h("i"), { left: `${(budgetMs / scaleMs) * 100}%` });
    const bar = h("span.stack", ...segments, budgetMark);
    return [h("span", label), bar, h("span", `${formatMs(work_ms)} work`)];
  };
  const typicalBar = typicalTimes ? createBar("Typical", typicalTimes, "work") : [];
  return h("div.compare", ...createBar("This frame", times, workColor), ...typicalBar);
}

/** @param {Frames} frames @param {number} selectedRow */
function createFrameSections(frames, selectedRow) {
  const { frameDetail } = state;
  const detail = frameDetail.value;
  // The previous frame stays until the next response arrives, so that stepping does not flicker.
  const row = detail?.row ?? selectedRow;
  const { number, duration, work, present, wait, budget } = frames.columns;
  const times = detail?.times ?? {
    frame_ms: duration[row] / 1e6,
    work_ms: work[row] / 1e6,
    present_ms: present[row] / 1e6,
    wait_ms: wait[row] / 1e6,
  };
  const isHitchFrame = detail?.is_hitch ?? isHitch(frames, row);
  const isOverBudget = work[row] > OVER_BUDGET_FACTOR * budget[row];
  const badge = isHitchFrame ? "Hitch" : isOverBudget ? "Over budget" : "Not a hitch";
  const workColor = isHitchFrame ? "hitch" : "work";
  const heading = h(
    "section",
    h(
      "div.title",
      h("h2", `Frame ${number[row]}`),
      h(isHitchFrame || isOverBudget ? "span.badge.alert" : "span.badge", badge),
      h(isHitchFrame ? "strong.alert" : "strong", formatMs(times.frame_ms)),
    ),
    createComparisonBars(times, detail?.typical_times, budget[row] / 1e6, workColor),
  );
  if (!detail) return [heading, h("section", h("p.dim", frameDetail.placeholder))];
  const { causes, unrecorded_ms, notes } = detail;
  const totalMs = isHitchFrame
    ? causes.reduce((sum, cause) => sum + cause.extra_ms, 0)
    : times.work_ms;
  const hasGap = unrecorded_ms > 0.001;
  const causeSection = h(
    "section",
    h("h3", isHitchFrame ? "Why it was slow" : "Where its work went"),
    ...createCauseList(causes, totalMs, isHitchFrame),
    hasGap && h("p.note", `No zones were recorded for ${formatMs(unrecorded_ms)} of this frame.`),
    !hasGap && !causes.length && h("p.note", "Nothing stands out."),
    ...notes.map((note) => h("p.note", note)),
  );
  return [heading, causeSection, createRelatedHitches(frames), createCounterTable(detail)];
}

/** Returns the selected hitch's group, if it contains other hitches too. */
function findHitchGroup() {
  const detail = state.frameDetail.value;
  const key = detail?.is_hitch && detail.causes[0]?.group_key;
  return state.overview.value?.groups.find(
    ({ cause, hitch_count }) => cause.group_key === key && hitch_count > 1,
  );
}

/** @param {Frames} frames */
function createRelatedHitches(frames) {
  const group = findHitchGroup();
  if (!group) return undefined;
  const { hitch_count, frame_numbers } = group;
  const links = frame_numbers.flatMap((number) => [
    " ",
    bindClick(h("button.link", `${number}`), () => selectRow(findRowByNumber(frames, number))),
  ]);
  const label = hitch_count > frame_numbers.length ? "Worst frames" : "Frames";
  return h(
    "section",
    h("h3", `${formatCount(hitch_count, "hitch", "hitches")} with this cause`),
    h("p.related-hitches.dim", label, ...links),
  );
}

/** @param {FrameDetail} detail */
function createCounterTable({ counters }) {
  const rows = counters.map(({ name, value, typical_value }) => {
    const [text, typicalText] = [value ?? NaN, typical_value ?? NaN].map(formatNumber);
    return h("tr", h("td.name", name), h("td", text), h("td.dim", typicalText));
  });
  const headers = [h("th.name", h("h3", "Counters")), "This frame", "Typical"];
  return rows.length > 0 && h("section", createTable(headers, rows));
}

/** @param {Frames} frames @param {RowRange} range */
function createRangeSections(frames, { first, last }) {
  const { number, start, duration } = frames.columns;
  const { rangeDetail } = state;
  const hitchCount = countHitches(frames, first, last);
  const longestRow = findMaxRow(duration, first, last + 1);
  const longestText = `frame ${number[longestRow]}, ${formatMs(duration[longestRow] / 1e6)}`;
  const statistics = rangeDetail.value?.statistics;
  const heading = h(
    "section",
    h(
      "div.title",
      h("h2", `Frames ${number[first]} to ${number[last]}`),
      hitchCount > 0 && h("span.badge.alert", formatCount(hitchCount, "hitch", "hitches")),
      h("strong", formatDuration(getFrameEnd(frames, last) - start[first])),
    ),
    statistics &&
      h(
        "dl.metrics",
        ...createMetrics([
          ["FPS", statistics.fps.toFixed(1)],
          ["Median", formatMs(statistics.frame_ms.p50)],
          ["p99", formatMs(statistics.frame_ms.p99)],
          ["Work", formatMs(statistics.work_ms.p50)],
        ]),
      ),
    h(
      "p.dim",
      `${formatCount(last - first + 1, "frame")}. The longest is `,
      bindClick(h("button.link", longestText), () => selectRow(longestRow)),
    ),
  );
  if (!rangeDetail.value) return [heading, h("section", h("p.dim", rangeDetail.placeholder))];
  const { costs } = rangeDetail.value;
  const list = costs.length
    ? createCauseList(costs, costs[0].extra_ms / costs[0].fraction, false)
    : [h("p.note", "None of its normal frames has zones.")];
  return [heading, h("section", h("h3", "Where a typical frame's work goes"), ...list)];
}

/** @param {CaptureState} capture */
function createNoFramesSection({ is_live, levels, duration_ns }) {
  if (levels.every((level) => level === "off")) {
    return h("section", h("h2", "Nothing was recorded"), h("p", "The level was off."));
  }
  return h(
    "section",
    h("h2", is_live ? "No frames yet" : `No frames in ${formatDuration(duration_ns)}`),
    h(
      "p",
      "A frame ends at the engine's present call, such as ",
      h("code", "pygame.display.flip()"),
      ", and it takes two.",
    ),
    h("p", "For any other loop, call ", h("code", "framemeter.frame()"), " once each time round."),
    h("p", "If the loop runs in a child process, record with ", h("code", "--children"), "."),
  );
}

function createSustainedNotice() {
  const sustained = state.overview.value?.sustained;
  if (!sustained || sustained.fraction < 0.5 || state.range) return undefined;
  const { fraction, budget_ms, work_ms } = sustained;
  const text = ` ${formatPercent(fraction)} of frames are over the ${formatMs(budget_ms)} budget, with ${formatMs(work_ms)} of work.`;
  return h("section", h("strong.alert", "Sustained cost."), text);
}

export function initFrameDetail() {
  const panel = getElement("frame-detail");
  watchState(
    () => {
      const { frames, row, range, frameDetail, rangeDetail, capture } = state;
      // New frames from a running program must not rebuild the panel of an unchanged selection.
      const inputs = frames?.count
        ? [range ?? frameDetail.value ?? row, range ? rangeDetail : frameDetail]
        : [capture, frames];
      return [...inputs, createSustainedNotice()?.textContent, findHitchGroup()?.hitch_count];
    },
    () => {
      const { capture, frames, row, range } = state;
      if (!capture || !frames) return undefined;
      if (row === undefined) return setChildren(panel, createNoFramesSection(capture));
      const sections = range
        ? createRangeSections(frames, range)
        : createFrameSections(frames, row);
      return setChildren(panel, createSustainedNotice(), ...sections);
    },
  );
}
