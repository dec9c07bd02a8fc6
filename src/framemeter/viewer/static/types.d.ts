// The page's own types. The server's response types are generated, in responses.d.ts.

type Query = Record<string, string | number>;
/** A half-open interval: nanoseconds in the timeline, and rows in the frame chart. */
type Extent = { from: number; to: number };
/** An inclusive range of frame rows. */
type RowRange = { first: number; last: number };

/** A zone, or the longest of `count` zones that share a pixel. Times are in nanoseconds. */
interface Zone {
  start: number;
  end: number;
  site: number;
  count: number;
  isUnfinished: boolean;
  text: string | undefined;
}

type Track = { thread: number; lanes: Map<number, Zone[]>; gaps: TimelineGap[] };
type Tracks = { bucketNs: number; tracks: Track[] };

/** A panel's data, or the placeholder text to display without it. */
type Loadable<T> = { value: T } | { value?: undefined; placeholder: string };
