// The zones of an exported page, which embeds some time ranges and has no zones between them.

import { unpackTrack } from "./api.js";

/** @param {EmbeddedZones[]} ranges @param {number} durationNs @returns {Promise<Tracks>} */
export async function unpackEmbeddedTracks(ranges, durationNs) {
  const sorted = ranges.toSorted((a, b) => a.from_ns - b.from_ns);
  const edges = [0, ...sorted.flatMap(({ from_ns, to_ns }) => [from_ns, to_ns]), durationNs];
  /** @type {TimelineGap[]} */
  const omittedRanges = [];
  for (let index = 0; index < edges.length; index += 2) {
    const [start_ns, end_ns] = edges.slice(index, index + 2);
    if (start_ns < end_ns) omittedRanges.push({ start_ns, end_ns, reason: "not in this page" });
  }
  const allParts = await Promise.all(sorted.flatMap(({ tracks }) => tracks.map(unpackTrack)));
  const tracks = [...Map.groupBy(allParts, (part) => part.thread)].map(([thread, parts]) => ({
    thread,
    lanes: mergeLanes(parts),
    gaps: [...omittedRanges, ...parts.flatMap((part) => part.gaps)],
  }));
  return { bucketNs: 1, tracks };
}

/** A zone that spans several ranges is in each part, and is kept once. @param {Track[]} parts */
function mergeLanes(parts) {
  /** @type {Map<number, Map<number, Zone>>} */
  const lanes = new Map();
  for (const [lane, zones] of parts.flatMap((part) => [...part.lanes])) {
    const zonesByStart = lanes.get(lane) ?? new Map();
    lanes.set(lane, zonesByStart);
    for (const zone of zones) zonesByStart.set(zone.start, zone);
  }
  return new Map(
    [...lanes].map(([lane, zones]) => [
      lane,
      [...zones.values()].toSorted((a, b) => a.start - b.start),
    ]),
  );
}

/**
 * Returns the nearest embedded call to one of `sites` after `fromNs`, or before it if `backward`.
 * @param {Tracks} tracks @param {Set<number>} sites @param {number} fromNs @param {boolean} backward
 * @returns {ZoneCall | null}
 */
export function findEmbeddedCall({ tracks }, sites, fromNs, backward) {
  let nearest = null;
  let minDistanceNs = Infinity;
  for (const { thread, lanes } of tracks) {
    for (const { site, start, end } of [...lanes.values()].flat()) {
      const distanceNs = backward ? fromNs - start : start - fromNs;
      if (sites.has(site) && distanceNs > 0 && distanceNs < minDistanceNs) {
        [nearest, minDistanceNs] = [{ thread, site, start_ns: start, end_ns: end }, distanceNs];
      }
    }
  }
  return nearest;
}
