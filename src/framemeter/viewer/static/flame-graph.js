// The flame graph, which merges calls by path. A click zooms to a path.

import { getSiteColor } from "./canvas.js";
import { bindClick, bindTooltip, h, setStyles } from "./dom.js";
import { formatDuration, formatPercent } from "./format.js";
import { getMatchingSites, getSite, state, updateState } from "./store.js";
import { createCoverageNotes } from "./tables.js";

/** @import { Child } from "./dom.js" */

const ROW_HEIGHT = 19;
const MIN_WIDTH_FRACTION = 0.001;

/**
 * Gives each path an offset, in nanoseconds. Waits are omitted, since at a capped frame rate they
 * would take most of the width.
 * @param {FlameNode[]} flameNodes
 */
function layOutNodes(flameNodes) {
  const root = { path: "", depth: -1, site: 0, offset: 0, total: 0, self: 0, childTotal: 0 };
  const stack = [root];
  const entries = flameNodes.flatMap(({ depth, site, total_ns: total, self_ns: self }) => {
    const ancestors = stack.slice(0, depth + 1);
    if (ancestors.length <= depth) return [];
    stack.length = depth + 1;
    if (getSite(site).kind === "wait") {
      for (const ancestor of ancestors.slice(1)) ancestor.total -= total;
      return [];
    }
    const parent = ancestors[depth];
    const path = `${parent.path}${site}/`;
    const node = { path, depth, site, offset: 0, total, self, childTotal: 0 };
    stack.push(node);
    return [{ node, parent }];
  });
  for (const { node, parent } of entries) {
    node.offset = parent.offset + parent.childTotal;
    parent.childTotal += node.total;
  }
  root.total = root.childTotal;
  return { root, nodes: entries.map(({ node }) => node) };
}

/** @param {ZoneStatistics} statistics @returns {Child[]} */
export function createFlamePanel(statistics) {
  const { root, nodes } = layOutNodes(statistics.flame_nodes);
  const { missingNote, mutedNote } = createCoverageNotes(statistics);
  if (root.total <= 0) return [missingNote, h("p.empty", "No zones here.")];
  const focus = nodes.find((node) => node.path === state.flamePath && node.total > 0) ?? root;
  // Wrappers with no self time, such as runpy's functions, would push the other rows out of view.
  const fullWidthNodes = nodes.filter((node) => node.total > (1 - MIN_WIDTH_FRACTION) * root.total);
  const firstDepth = Math.max(fullWidthNodes.length - 1, 0);
  const visibleNodes = nodes.filter(
    ({ path, total, depth }) =>
      depth >= firstDepth &&
      (focus.path.startsWith(path) ||
        (path.startsWith(focus.path) && total > MIN_WIDTH_FRACTION * focus.total)),
  );
  const buttons = visibleNodes.map((node) => {
    const { name, location } = getSite(node.site);
    const widthFraction = Math.min(node.total / focus.total, 1);
    const percent = formatPercent(node.total / root.total);
    const selector = getMatchingSites()?.has(node.site) === false ? "button.faded" : "button";
    const button = setStyles(h(selector, widthFraction > 0.025 && `${name}  ${percent}`), {
      "--swatch": `var(--${getSiteColor(node.site)})`,
      left: `${Math.max((node.offset - focus.offset) / focus.total, 0) * 100}%`,
      width: `${widthFraction * 100}%`,
      top: `${(node.depth - firstDepth) * ROW_HEIGHT}px`,
    });
    button.ariaLabel = name;
    button.ariaCurrent = `${node === focus}`;
    const times = `${formatDuration(node.total)} (${percent}), ${formatDuration(node.self)} of it self`;
    bindTooltip(button, () => [name, times, location]);
    return bindClick(button, () => updateState({ flamePath: node === focus ? "" : node.path }));
  });
  const rowCount = Math.max(...visibleNodes.map((node) => node.depth)) - firstDepth + 1;
  const hint = "Click a path to zoom in, and again to zoom out.";
  return [
    missingNote,
    setStyles(h("div.flame", ...buttons), { height: `${rowCount * ROW_HEIGHT}px` }),
    h("p.note", `${formatDuration(root.total)} in zones, without waits. ${hint}`),
    mutedNote,
  ];
}
