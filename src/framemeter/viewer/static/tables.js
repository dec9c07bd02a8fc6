// The summary, call tree and zone table panels.

import { selectRow, selectZone } from "./actions.js";
import { getSiteColor } from "./canvas.js";
import { bindClick, createMeter, createMetrics, createTable, h, setStyles } from "./dom.js";
import { formatCount, formatDuration, formatInteger, formatMs, formatPercent } from "./format.js";
import { findRowByNumber } from "./frames.js";
import { getMatchingSites, getSite, getStatisticsThread, state, updateState } from "./store.js";

/** @import { Child } from "./dom.js" */
/** @import { Frames } from "./frames.js" */

const MAX_ZONE_ROWS = 300;
const MAX_INDENT_DEPTH = 24;
const MUTED_TOOLTIP =
  "It was tiny and hot, so it was muted. From then on its time counts in its caller.";

/** @type {[key: keyof ZoneRow, title: string][]} */
const ZONE_COLUMNS = [
  ["site", "Zone"],
  ["calls", "Calls"],
  ["total_ns", "Total"],
  ["self_ns", "Self"],
  ["median_ns", "Median"],
  ["p99_ns", "p99"],
];

/** @param {number | null} site @param {string} name @param {string} location @param {boolean} [isMuted] */
function createNameCell(site, name, location, isMuted) {
  const color = site ? getSiteColor(site) : "idle";
  const label = setStyles(h("span.swatch", name), { "--swatch": `var(--${color})` });
  const tag = isMuted && h("span.tag", "muted: partial");
  const cell = h("td.name", label, tag, h("span.dim", location));
  cell.title = [name, location, isMuted && MUTED_TOOLTIP].filter(Boolean).join("\n");
  return cell;
}

/** @param {string} text @param {number} fraction */
function createMeterCell(text, fraction) {
  return h("td", text, createMeter("work", fraction));
}

/** Creates a row that charts its zone when clicked. @param {number | null} site @param {number} thread @param {...Child} cells */
function createZoneRow(site, thread, ...cells) {
  const row = h("tr", ...cells);
  if (!site) return row;
  const isSelected = state.zone?.site === site;
  row.ariaCurrent = `${isSelected}`;
  return bindClick(row, () => selectZone(isSelected ? undefined : site, thread));
}

/** @param {CostInfo[]} costs @param {number} thread */
function createCostTable(costs, thread) {
  const rows = costs.map(({ site, label, location, fraction, extra_ms }) =>
    createZoneRow(
      site,
      thread,
      createNameCell(site, label, location),
      h("td.dim", formatPercent(fraction)),
      createMeterCell(formatMs(extra_ms), fraction),
    ),
  );
  return createTable([], rows);
}

/** @param {Overview} overview @param {Frames} frames */
function createHitchSection({ groups, omitted_group_count, analyzed_count, pending }, frames) {
  const hitchCount = frames.hitchRows.length;
  if (!hitchCount) return [h("h3", "No hitches")];
  const detail = state.range ? undefined : state.frameDetail.value;
  const rows = groups.map(({ cause, hitch_count, other_detail_count, worst_frame }) => {
    const suffix = other_detail_count ? ` and ${formatCount(other_detail_count, "other")}` : "";
    const row = h(
      "tr",
      createNameCell(cause.site, cause.label + suffix, cause.location),
      h("td", formatCount(hitch_count, "time")),
      h("td.alert", `+${formatMs(cause.extra_ms)}`),
      h("td.dim", `worst: frame ${worst_frame}`),
    );
    row.ariaCurrent = `${!!detail?.is_hitch && detail.causes[0]?.group_key === cause.group_key}`;
    return bindClick(row, () => selectRow(findRowByNumber(frames, worst_frame)));
  });
  const causeCount = formatCount(groups.length + omitted_group_count, "cause");
  const partialNote = `These are the causes of the worst ${formatInteger(analyzed_count)}`;
  return [
    h("h3", `${formatCount(hitchCount, "hitch", "hitches")}, from ${causeCount}`),
    createTable([], rows),
    omitted_group_count > 0 &&
      h("p.note", `And ${formatCount(omitted_group_count, "other cause")}.`),
    analyzed_count < hitchCount && h("p.note", `${partialNote}${pending ? " so far…" : "."}`),
  ];
}

/** @param {SustainedInfo} sustained @param {number} thread */
function createSustainedSection({ frame_count, fraction, costs }, thread) {
  const amount = `${formatCount(frame_count, "frame")} (${formatPercent(fraction)})`;
  return [h("h3", `Sustained cost: ${amount} over budget`), createCostTable(costs, thread)];
}

/** @param {Overview} overview @param {Frames} frames @returns {Child[]} */
export function createSummaryPanel(overview, frames) {
  const { sustained, typical_costs, counters, simulation, startup_ms, notes } = overview;
  const thread = frames.thread ?? 0;
  if (!frames.statistics)
    return [
      h("p.empty", "There are no frames to sum up. The Zones tab covers the whole recording."),
    ];
  const isMostlyOverBudget = !!sustained && sustained.fraction >= 0.5;
  const sustainedSection = sustained ? createSustainedSection(sustained, thread) : [];
  const hitchSection = createHitchSection(overview, frames);
  const counterRows = counters.map(({ name, mean, min, max, last }) =>
    h("tr", h("td.name", name), ...[mean, min, max, last].map((value) => h("td", value))),
  );
  const startupText = startup_ms === null ? "unknown" : formatMs(startup_ms);
  return [
    ...(simulation.length
      ? [h("h3", "Simulation, at the latest frame"), h("dl.metrics", ...createMetrics(simulation))]
      : []),
    ...(isMostlyOverBudget
      ? [sustainedSection, hitchSection]
      : [hitchSection, sustainedSection]
    ).flat(),
    ...(isMostlyOverBudget || !typical_costs.length
      ? []
      : [h("h3", "Where a typical frame's work goes"), createCostTable(typical_costs, thread)]),
    counters.length > 0 &&
      createTable(
        [h("th.name", h("h3", "Counters")), "Mean", "Least", "Most", "Last"],
        counterRows,
      ),
    ...notes.map((note) => h("p.note", note)),
    h("p.note", `Start-up: ${startupText}, before the first frame and in none of these figures.`),
  ];
}

/** @param {FrameDetail} detail @param {Frames} frames @returns {Child[]} */
export function createTreePanel({ tree, omitted_path_count, times, row }, frames) {
  if (!tree.length) return [h("p.empty", "No zones were recorded in this frame.")];
  const rows = tree.map(({ site, label, muted, depth, calls, total_ms, self_ms, typical_ms }) => {
    const extraMs = typical_ms === null ? 0 : total_ms - typical_ms;
    const nameCell = createNameCell(site, label, getSite(site ?? 0).location, muted);
    return createZoneRow(
      site,
      frames.thread ?? 0,
      setStyles(nameCell, { "padding-left": `${12 + 14 * Math.min(depth, MAX_INDENT_DEPTH)}px` }),
      h("td.dim", calls === null ? "" : `${formatInteger(calls)}${muted ? "+" : ""}`),
      h("td", formatMs(self_ms)),
      createMeterCell(formatMs(total_ms), total_ms / times.frame_ms),
      h("td.dim", typical_ms === null ? "unknown" : formatMs(typical_ms)),
      h(
        extraMs > times.frame_ms / 10 ? "td.alert" : "td.dim",
        extraMs > times.frame_ms / 200 ? `+${formatMs(extraMs)}` : "",
      ),
    );
  });
  const title = `Frame ${frames.columns.number[row]}`;
  return [
    createTable([title, "Calls", "Self", h("th.meter-header", "Total"), "Typical", "Extra"], rows),
    omitted_path_count > 0 &&
      h("p.note", `And ${formatCount(omitted_path_count, "shorter path")}.`),
  ];
}

/** Creates the notes on time that the zone table and flame graph lack. @param {ZoneStatistics} statistics */
export function createCoverageNotes({ missing_ns, span_ns, muted_count }) {
  const missingText = `Zones are missing for ${formatDuration(missing_ns)} (${formatPercent(missing_ns / span_ns)}) of this time.`;
  const mutedText = `Muted as tiny and hot: ${formatCount(muted_count, "zone")}. Their time counts in their callers.`;
  return {
    missingNote: missing_ns > 0 && h("p.note.alert", missingText),
    mutedNote: muted_count > 0 && h("p.note", mutedText),
  };
}

/** @param {ZoneStatistics} statistics @returns {Child[]} */
export function createZonesPanel(statistics) {
  const { key, descending } = state.sort;
  /** @param {ZoneRow} a @param {ZoneRow} b */
  const compareRows = (a, b) =>
    key === "site"
      ? getSite(a.site).name.localeCompare(getSite(b.site).name)
      : Number(a[key]) - Number(b[key]);
  const zones = statistics.zones
    .filter((zone) => getMatchingSites()?.has(zone.site) ?? true)
    .toSorted((a, b) => (descending ? compareRows(b, a) : compareRows(a, b)));
  const headers = ZONE_COLUMNS.map(([column, title]) => {
    const sort = { key: column, descending: column === key ? !descending : column !== "site" };
    const cell = h(
      column === "site" ? "th.name" : column === "self_ns" ? "th.meter-header" : "th",
      bindClick(h("button.link", title), () => updateState({ sort })),
    );
    if (column === key) cell.ariaSort = descending ? "descending" : "ascending";
    return cell;
  });
  const rows = zones
    .slice(0, MAX_ZONE_ROWS)
    .map(({ site, is_muted, calls, total_ns, self_ns, median_ns, p99_ns }) =>
      createZoneRow(
        site,
        getStatisticsThread(),
        createNameCell(site, getSite(site).name, getSite(site).location, is_muted),
        calls ? h("td", `${formatInteger(calls)}${is_muted ? "+" : ""}`) : h("td.dim", "ongoing"),
        h("td", formatDuration(total_ns)),
        createMeterCell(formatDuration(self_ns), self_ns / statistics.span_ns),
        ...[median_ns, p99_ns].map((ns) =>
          ns === null ? h("td.dim", "–") : h("td", formatDuration(ns)),
        ),
      ),
    );
  const { missingNote, mutedNote } = createCoverageNotes(statistics);
  const omittedCount = zones.length - rows.length + statistics.omitted_count;
  return [
    missingNote,
    rows.length
      ? createTable(headers, rows)
      : h("p.empty", state.search ? "No zone here matches the search." : "No zones here."),
    omittedCount > 0 && h("p.note", `And ${formatCount(omittedCount, "more zone")}.`),
    mutedNote,
  ];
}
