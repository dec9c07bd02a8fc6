// Fetches and decodes responses, from the server or from the data embedded in an exported page.

const NOT_EMBEDDED_MESSAGE =
  "This page holds only some frames in full: those underlined in the chart. For the rest, open the capture with framemeter view.";
export const SERVER_STOPPED_MESSAGE = "The viewer has stopped.";

/** @param {string} base64 */
function inflateBase64(base64) {
  const bytes = new Blob([Uint8Array.fromBase64(base64)]);
  return new Response(bytes.stream().pipeThrough(new DecompressionStream("deflate")));
}

/** The inverse of `pack_column` in encoding.py. @param {PackedColumn} column */
export async function unpackColumn({ width, data }) {
  const planes = await inflateBase64(data).bytes();
  const count = planes.length / width;
  const bytes = new Uint8Array(planes.length);
  for (let plane = 0; plane < width; plane++) {
    for (let row = 0; row < count; row++) bytes[row * width + plane] = planes[plane * count + row];
  }
  return width === 8
    ? new Float64Array(bytes.buffer)
    : new Float64Array(new Uint32Array(bytes.buffer));
}

/** @param {Record<string, PackedColumn>} columns */
export async function unpackColumns(columns) {
  const unpacked = await Promise.all(Object.values(columns).map(unpackColumn));
  return Object.fromEntries(Object.keys(columns).map((name, index) => [name, unpacked[index]]));
}

/** @param {PackedTrack} track @returns {Promise<Track>} */
export async function unpackTrack({ thread, lanes, columns, texts, gaps }) {
  const { start_delta, duration, site, count, unfinished } = await unpackColumns(columns);
  /** @type {Map<number, Zone[]>} */
  const zonesByLane = new Map();
  for (const [index, { lane, first_row, start_ns }] of lanes.entries()) {
    const zones = [];
    const stopRow = lanes[index + 1]?.first_row ?? duration.length;
    for (let row = first_row, start = start_ns; row < stopRow; row++) {
      start += start_delta[row];
      zones.push({
        start,
        end: start + duration[row],
        site: site[row],
        count: count[row],
        isUnfinished: unfinished[row] > 0,
        text: texts[row],
      });
    }
    zonesByLane.set(lane, zones);
  }
  return { thread, lanes: zonesByLane, gaps };
}

const embeddedBase64 = document.getElementById("responses")?.textContent;
/** An exported page's data. It is undefined on a served page. @type {EmbeddedData | undefined} */
export const embeddedData = embeddedBase64 ? await inflateBase64(embeddedBase64).json() : undefined;

/**
 * Rejects with an Error whose message is suitable for display.
 * @template {keyof Responses} Endpoint
 * @param {Endpoint} endpoint @param {Query} query
 * @returns {Promise<Responses[Endpoint] & {stale?: true, pending?: boolean}>}
 */
export async function fetchResponse(endpoint, query) {
  if (embeddedData) {
    // The same key as in standalone.py.
    const { series, row, thread, span } = query;
    const key = [endpoint, series, row, thread, span]
      .filter((part) => part !== undefined)
      .join(" ");
    if (key in embeddedData.responses) return embeddedData.responses[key];
    throw new Error(NOT_EMBEDDED_MESSAGE);
  }
  const params = new URLSearchParams(
    Object.entries(query).map(([key, value]) => [key, `${value}`]),
  );
  const response = await fetch(`api/${endpoint}?${params}`).catch(() => {
    throw new Error(SERVER_STOPPED_MESSAGE);
  });
  // Another viewer, with a different token, may have taken the port.
  if (response.status === 403) throw new Error(SERVER_STOPPED_MESSAGE);
  const body = await response.json().catch(() => ({ error: response.statusText }));
  if (body.error !== undefined) throw new Error(`The capture could not be read: ${body.error}`);
  return body;
}
