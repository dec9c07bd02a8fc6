// Generated from responses.py by `python tests/viewer/test_responses.py`. Do not edit.

interface SeriesInfo {
  name: string;
  frame_count: number;
}

interface ThreadInfo {
  id: number;
  name: string;
}

interface SiteInfo {
  name: string;
  kind: string;
  location: string;
  is_user_code: boolean;
}

interface CaptureState {
  epoch: number;
  file: string;
  program: string;
  engine: string;
  run_id: string;
  is_live: boolean;
  duration_ns: number;
  levels: string[];
  warnings: string[];
  main_series: number;
  series: SeriesInfo[];
  threads: ThreadInfo[];
  first_site: number;
  sites: SiteInfo[];
  embedded_rows: number[] | null;
}

interface WaitingState {
  waiting_reason: string | null;
}

interface DistributionJson {
  mean: number;
  p50: number;
  p95: number;
  p99: number;
  max: number;
}

interface FrameStatisticsJson {
  count: number;
  fps: number;
  low_1pct_fps: number;
  budget_ms: number;
  frame_ms: DistributionJson;
  work_ms: DistributionJson;
  present_ms: DistributionJson;
  wait_ms: DistributionJson;
}

interface PackedColumn {
  width: number;
  data: string;
}

interface PackedCounter {
  name: string;
  values: PackedColumn;
}

interface FramesResponse {
  first_row: number;
  unit_ns: number;
  thread: number | null;
  statistics: FrameStatisticsJson | null;
  columns: Record<string, PackedColumn>;
  counters: PackedCounter[];
}

interface FrameTimes {
  frame_ms: number;
  work_ms: number;
  present_ms: number;
  wait_ms: number;
}

interface SourceSnippet {
  first_line: number;
  line: number;
  lines: string[];
}

interface MissingSource {
  reason: string;
}

interface CauseInfo {
  name: string;
  kind: string;
  detail: string | null;
  file: string | null;
  line: number | null;
  function: string | null;
  exact: boolean;
  calls: number | null;
  path: string[];
  extra_ms: number;
  label: string;
  location: string;
  group_key: string;
  site: number | null;
  source: SourceSnippet | MissingSource | null;
}

interface TreeRowInfo {
  name: string;
  kind: string;
  detail: string | null;
  file: string | null;
  line: number | null;
  function: string | null;
  exact: boolean;
  calls: number | null;
  depth: number;
  total_ms: number;
  self_ms: number;
  typical_ms: number | null;
  muted: boolean;
  label: string;
  site: number | null;
}

interface CounterValue {
  name: string;
  value: number | null;
  typical_value: number | null;
}

interface FrameDetail {
  row: number;
  is_hitch: boolean;
  times: FrameTimes;
  typical_times: FrameTimes | null;
  unrecorded_ms: number;
  causes: CauseInfo[];
  tree: TreeRowInfo[];
  omitted_path_count: number;
  counters: CounterValue[];
  notes: string[];
}

interface CostInfo {
  name: string;
  kind: string;
  detail: string | null;
  file: string | null;
  line: number | null;
  function: string | null;
  exact: boolean;
  calls: number | null;
  path: string[];
  extra_ms: number;
  label: string;
  location: string;
  group_key: string;
  site: number | null;
  source: SourceSnippet | MissingSource | null;
  fraction: number;
}

interface RangeDetail {
  statistics: FrameStatisticsJson | null;
  costs: CostInfo[];
}

interface HitchGroupInfo {
  cause: CauseInfo;
  hitch_count: number;
  other_detail_count: number;
  worst_frame: number;
  frame_numbers: number[];
}

interface SustainedInfo {
  frame_count: number;
  fraction: number;
  work_ms: number;
  budget_ms: number;
  costs: CostInfo[];
}

interface CounterRow {
  name: string;
  mean: string;
  min: string;
  max: string;
  last: string;
}

interface Overview {
  pending: boolean;
  analyzed_count: number;
  groups: HitchGroupInfo[];
  omitted_group_count: number;
  sustained: SustainedInfo | null;
  typical_costs: CostInfo[];
  counters: CounterRow[];
  simulation: [string, string][];
  startup_ms: number | null;
  notes: string[];
}

interface FindingInfo {
  id: string;
  file: string | null;
  line: number | null;
  function: string | null;
  ms_per_frame: number | null;
  message: string;
  evidence: string;
  fix: string;
  pause_ms: number | null;
  grows: boolean;
  location: string;
  site: number | null;
  source: SourceSnippet | MissingSource | null;
}

interface FindingsResponse {
  findings: FindingInfo[];
  omitted_count: number;
}

interface IndexProgress {
  pending: boolean;
  progress: number;
}

interface LaneStart {
  lane: number;
  first_row: number;
  start_ns: number;
}

interface TimelineGap {
  start_ns: number;
  end_ns: number;
  reason: string;
}

interface PackedTrack {
  thread: number;
  lanes: LaneStart[];
  columns: Record<string, PackedColumn>;
  texts: Record<number, string>;
  gaps: TimelineGap[];
}

interface TimelineResponse {
  pending: boolean;
  bucket_ns: number;
  tracks: PackedTrack[];
}

interface ZoneRow {
  site: number;
  calls: number;
  total_ns: number;
  self_ns: number;
  median_ns: number | null;
  p99_ns: number | null;
  is_muted: boolean;
}

interface FlameNode {
  depth: number;
  site: number;
  total_ns: number;
  self_ns: number;
}

interface ZoneStatistics {
  span_ns: number;
  missing_ns: number;
  muted_count: number;
  zones: ZoneRow[];
  omitted_count: number;
  flame_nodes: FlameNode[];
}

interface PendingResponse {
  pending: true;
}

interface ZoneTimes {
  first_row: number;
  times_ns: PackedColumn;
}

interface ZoneCall {
  thread: number;
  site: number;
  start_ns: number;
  end_ns: number;
}

interface SearchResponse {
  pending: boolean;
  call: ZoneCall | null;
}

interface ChartedRun {
  file: string;
  series: number;
  frames: FramesResponse;
}

interface ComparisonRow {
  name: string;
  location: string;
  before: string;
  after: string;
  change: string;
  trend: string;
  notes: string[];
  amounts: [number, number] | null;
}

interface ComparisonTable {
  title: string;
  rows: ComparisonRow[];
  omitted_count: number;
}

interface ComparisonResponse {
  verdict: string;
  title: string;
  reason: string;
  before: ChartedRun[];
  after: ChartedRun[];
  tables: ComparisonTable[];
  notes: string[];
  warnings: string[];
}

interface Responses {
  state: CaptureState | WaitingState;
  frames: FramesResponse;
  frame: FrameDetail;
  range: RangeDetail;
  overview: Overview;
  findings: FindingsResponse;
  index: IndexProgress;
  timeline: TimelineResponse;
  statistics: ZoneStatistics | PendingResponse;
  zone_times: ZoneTimes;
  search: SearchResponse;
  comparison: ComparisonResponse;
}

interface EmbeddedZones {
  from_ns: number;
  to_ns: number;
  tracks: PackedTrack[];
}

interface EmbeddedData {
  responses: Record<string, any>;
  zones: EmbeddedZones[];
}
