// The tabs under the timeline, their scope selectors, and the splitter above them.

import * as dom from "./dom.js";
import { getElement, h } from "./dom.js";
import { createFlamePanel } from "./flame-graph.js";
import { initHistogram } from "./histogram.js";
import { getMatchingSites, getStatisticsThread, state, updateState, watchState } from "./store.js";
import { createSummaryPanel, createTreePanel, createZonesPanel } from "./tables.js";
import { TABS } from "./url-state.js";

/** @import { Child } from "./dom.js" */
/** @import { Frames } from "./frames.js" */

const NO_FRAMES = { placeholder: "There are no frames." };

/**
 * Renders a tab's panel, while it is selected, whenever its data or other inputs change.
 * @template T
 * @param {string} tab @param {() => Loadable<T>} getData @param {() => unknown[]} getInputs
 * @param {(value: T, frames: Frames) => Child[]} createContent
 */
function bindPanel(tab, getData, getInputs, createContent) {
  watchState(
    () => [state.tab, getData(), state.zone, ...getInputs()],
    () => {
      const data = getData();
      if (state.tab !== tab || !state.frames) return;
      const placeholder = "placeholder" in data && h("p.empty", data.placeholder);
      const content = data.value ? createContent(data.value, state.frames) : [];
      dom.setChildren(getElement(tab), placeholder, ...content);
    },
  );
}

function renderTabBar() {
  const { tab, frames, capture, row, range, scope } = state;
  for (const button of getElement("tabs").querySelectorAll("button")) {
    button.ariaSelected = `${button.dataset.tab === tab}`;
  }
  for (const name of TABS) getElement(name).hidden = name !== tab;
  if (!frames || !capture) return;
  const { number } = frames.columns;
  /** @type {[string, string | false][]} */
  const scopes = [
    ["frame", row !== undefined && `Frame ${number[row]}`],
    ["range", !!range && `Frames ${number[range.first]} to ${number[range.last]}`],
    ["all", "All frames"],
    ["startup", number[0] === 0 && "Start-up"],
  ];
  dom.setOptions(
    "scope",
    scopes.flatMap(([value, label]) => (label ? [[value, label]] : [])),
    scope,
  );
  dom.setOptions(
    "thread",
    capture.threads.map(({ id, name }) => [`${id}`, name]),
    `${getStatisticsThread()}`,
  );
  const isZoneTab = tab === "zones" || tab === "flame";
  getElement("scope").hidden = !isZoneTab || !frames.count;
  getElement("thread").hidden = !isZoneTab || capture.threads.length < 2;
}

function initSplitter() {
  const [splitter, column] = [getElement("splitter"), getElement("right")];
  /** @param {number} pixels */
  const setTimelineHeight = (pixels) => {
    const percent = Math.round(dom.clamp((pixels / column.clientHeight) * 100, 15, 85));
    column.style.setProperty("--split", `${percent}%`);
    splitter.ariaValueNow = `${percent}`;
  };
  dom.bindDrag(
    splitter,
    () => (event) => setTimelineHeight(dom.getPointerPosition(column, event).y - 4),
  );
  splitter.addEventListener("keydown", ({ key }) => {
    const step = key === "ArrowDown" ? 30 : key === "ArrowUp" ? -30 : 0;
    if (step) setTimelineHeight(getElement("timeline-card").offsetHeight + step);
  });
}

export function initPanels() {
  for (const button of getElement("tabs").querySelectorAll("button")) {
    button.addEventListener("click", () => updateState({ tab: button.dataset.tab }));
  }
  dom.bindSelect("scope", (scope) => updateState({ scope }));
  dom.bindSelect("thread", (thread) => updateState({ thread: Number(thread) }));
  watchState(() => {
    const { tab, frames, capture, row, range, scope, thread } = state;
    return [tab, frames, capture, row, range, scope, thread];
  }, renderTabBar);
  bindPanel(
    "summary",
    () => state.overview,
    () => [state.frameDetail, state.range],
    createSummaryPanel,
  );
  bindPanel(
    "tree",
    () => (state.row === undefined ? NO_FRAMES : state.frameDetail),
    () => [],
    createTreePanel,
  );
  bindPanel(
    "zones",
    () => state.statistics,
    () => [state.sort, getMatchingSites()],
    createZonesPanel,
  );
  bindPanel(
    "flame",
    () => state.statistics,
    () => [state.flamePath, getMatchingSites()],
    createFlamePanel,
  );
  initHistogram();
  initSplitter();
}
