// The findings panel: each finding's location, cost, evidence and fix.

import { selectZone } from "./actions.js";
import { embeddedData } from "./api.js";
import { bindClick, getElement, h, setChildren } from "./dom.js";
import { formatCount, formatMs } from "./format.js";
import { createSnippet } from "./frame-detail.js";
import { LOADING, getSite, state, updateState, watchState } from "./store.js";

/** The key of the expanded finding, so that it stays expanded when live findings are replaced. */
let expandedKey = "";

/** An exported page cannot chart a zone, so its link searches the zone table. @param {number} site */
function createZoneLink(site) {
  const { name } = getSite(site);
  const link = h("button.link", `Show ${name} in ${embeddedData ? "the zones" : "every frame"}`);
  return bindClick(link, () => {
    if (embeddedData) updateState({ search: name, searchResult: undefined, tab: "zones" });
    else selectZone(site, state.frames?.thread ?? 0);
  });
}

/** @param {FindingInfo} finding */
function createFinding(finding) {
  const { id, location, ms_per_frame, pause_ms, message, evidence, fix, site, source } = finding;
  const [costMs, unit] = pause_ms === null ? [ms_per_frame, "a frame"] : [pause_ms, "a pause"];
  const details = h(
    "details.cause.finding",
    h(
      "summary",
      h("span.amount", costMs === null ? "Cost" : formatMs(costMs)),
      h("span.label", message),
      h("span.dim", costMs === null ? "unknown" : unit),
      h("span.location", [location, id].filter(Boolean).join(" · ")),
    ),
    h("p", evidence),
    h("p.fix", h("strong", "Fix: "), fix),
    source && createSnippet(source),
    site !== null && h("p", createZoneLink(site)),
  );
  const key = `${id} ${location}`;
  details.setAttribute("name", "finding");
  details.toggleAttribute("open", key === expandedKey);
  details.addEventListener("toggle", () => {
    if (!details.hasAttribute("open")) expandedKey = expandedKey === key ? "" : expandedKey;
    else if (expandedKey !== key) {
      expandedKey = key;
      details.scrollIntoView({ block: "nearest" });
    }
  });
  return details;
}

function renderFindings() {
  const { findings: loadable } = state;
  const card = getElement("findings");
  // An exported page has findings for one series only, so missing findings are no error there.
  const hasFailed = !loadable.value && loadable !== LOADING && !embeddedData;
  card.hidden = !hasFailed && !loadable.value?.findings.length;
  if (!loadable.value) return setChildren(card, h("p.note", loadable.placeholder));
  const { findings, omitted_count } = loadable.value;
  const scrollTop = card.querySelector(".list")?.scrollTop ?? 0;
  const footer =
    omitted_count > 0 && h("p.note", `And ${formatCount(omitted_count, "smaller one")}.`);
  const list = h("div.list", ...findings.map(createFinding), footer);
  const title = `${formatCount(findings.length + omitted_count, "thing")} to change`;
  setChildren(card, h("div.bar", h("h2", title)), list);
  list.scrollTop = scrollTop;
  return undefined;
}

export function initFindings() {
  watchState(() => [state.findings], renderFindings);
}
