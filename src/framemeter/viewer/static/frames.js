// One series of frames, as columns in nanoseconds. Frames are addressed by row index.

import { unpackColumn, unpackColumns } from "./api.js";

/** @typedef {Awaited<ReturnType<typeof unpackFrames>>} Frames */

/**
 * Returns `column` up to `firstRow`, padded with NaN, followed by `values`.
 * @param {Float64Array | undefined} column @param {number} firstRow @param {Float64Array} values
 */
export function extendColumn(column, firstRow, values) {
  const extended = new Float64Array(firstRow + values.length).fill(NaN);
  extended.set(column?.subarray(0, firstRow) ?? []);
  extended.set(values, firstRow);
  return extended;
}

/**
 * @param {FramesResponse} response
 * @param {{columns: Record<string, Float64Array>, counters: {values: Float64Array}[]}} [previous]
 *   The rows before `response.first_row`.
 */
export async function unpackFrames(response, previous) {
  const { first_row: firstRow, unit_ns: unitNs, statistics, thread } = response;
  const unpacked = await unpackColumns(response.columns);
  const { number_delta: number, gap, duration, work, overhead, present, budget_ns } = unpacked;
  const [start, wait] = [new Float64Array(duration.length), new Float64Array(duration.length)];
  for (let row = 0, endNs = 0; row < duration.length; row++) {
    start[row] = endNs + gap[row] * unitNs;
    endNs = start[row] + (duration[row] *= unitNs);
    work[row] *= unitNs;
    wait[row] = Math.max(duration[row] - work[row] - overhead[row] * unitNs, 0);
    present[row] = Math.min(present[row] * unitNs, work[row]);
    if (row) number[row] += number[row - 1];
  }
  const columns = Object.fromEntries(
    Object.entries({ number, start, duration, work, present, wait, budget: budget_ns }).map(
      ([name, values]) => [name, extendColumn(previous?.columns[name], firstRow, values)],
    ),
  );
  const counters = await Promise.all(
    response.counters.map(async ({ name, values }, index) => ({
      name,
      values: extendColumn(previous?.counters[index]?.values, firstRow, await unpackColumn(values)),
    })),
  );
  const count = firstRow + duration.length;
  return { count, columns, counters, hitchRows: unpacked.hitch_rows, statistics, thread };
}

/** Returns the number of sorted values that are at most `value`. @param {ArrayLike<number>} sorted @param {number} value */
export function bisectRight(sorted, value) {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sorted[middle] <= value) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Returns the row of frame `number`, or else the preceding row. @param {Frames} frames @param {number} number */
export function findRowByNumber(frames, number) {
  return Math.max(bisectRight(frames.columns.number, number) - 1, 0);
}

/** Returns the row of the frame that contains `timeNs`, if any. @param {Frames} frames @param {number} timeNs */
export function findRowAtTime(frames, timeNs) {
  const row = bisectRight(frames.columns.start, timeNs) - 1;
  return row >= 0 && timeNs <= getFrameEnd(frames, row) ? row : undefined;
}

/** @param {Frames} frames @param {number} row */
export function getFrameEnd({ columns }, row) {
  return columns.start[row] + columns.duration[row];
}

/** @param {Frames} frames @param {number} row */
export function isHitch({ hitchRows }, row) {
  return hitchRows[bisectRight(hitchRows, row) - 1] === row;
}

/** @param {Frames} frames @param {number} firstRow @param {number} lastRow */
export function countHitches({ hitchRows }, firstRow, lastRow) {
  return bisectRight(hitchRows, lastRow) - bisectRight(hitchRows, firstRow - 1);
}

/** Returns the row of the maximum, ignoring NaN. @param {Float64Array} values @param {number} firstRow @param {number} stopRow */
export function findMaxRow(values, firstRow, stopRow) {
  let maxRow = firstRow;
  for (let row = firstRow + 1; row < stopRow; row++) {
    if (values[row] > values[maxRow] || Number.isNaN(values[maxRow])) maxRow = row;
  }
  return maxRow;
}

/** @param {Frames} frames @param {Float64Array} rows */
export function findLongestRow({ columns }, rows) {
  return rows.reduce((a, b) => (columns.duration[b] > columns.duration[a] ? b : a));
}

/** Returns the longest hitch, or else the frame with the most work. @param {Frames} frames */
export function findWorstRow(frames) {
  const { columns, hitchRows, count } = frames;
  return hitchRows.length ? findLongestRow(frames, hitchRows) : findMaxRow(columns.work, 0, count);
}
