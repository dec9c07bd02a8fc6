"""The fleet's queries, in SQL that both DuckDB and Spark accept. They contain no user input."""

from typing import NamedTuple

PERCENTILES = (50, 95, 99)

TOTALS = """
SELECT group_id, sum(frames) AS frames, sum(frame_ms) AS frame_ms, sum(work_ms) AS work_ms,
       max(max_frame_ms) AS max_frame_ms, max(max_work_ms) AS max_work_ms
FROM (
    SELECT run, count(*) AS frames, sum(frame_ms) AS frame_ms, sum(work_ms) AS work_ms,
           max(frame_ms) AS max_frame_ms, max(work_ms) AS max_work_ms
    FROM frames GROUP BY run
) AS by_run JOIN members USING (run)
GROUP BY group_id
"""

# An engine's built-in exact percentile holds every frame in memory, once per label. Instead, one
# pass counts frames in buckets of 10 µs, and a second sorts only the buckets that contain the
# required ranks. As in NumPy, a percentile is interpolated between two zero-based ranks.
_BUCKETED = (
    "(SELECT run, CAST(floor({column} * 100) AS BIGINT) AS bucket, {column} AS ms FROM frames)"
)
_RANKS = """
WITH counts AS (
    SELECT group_id, bucket, sum(n) AS n
    FROM (SELECT run, bucket, count(*) AS n FROM {bucketed} GROUP BY run, bucket)
    JOIN members USING (run)
    GROUP BY group_id, bucket
), cumulative AS (
    SELECT group_id, bucket, n,
           sum(n) OVER (PARTITION BY group_id ORDER BY bucket) - n AS first_rank,
           sum(n) OVER (PARTITION BY group_id) - 1 AS last_rank
    FROM counts
), ranked AS (
    SELECT group_id, bucket, n, pct,
           CAST(floor(last_rank * pct / 100) AS BIGINT) + side - first_rank AS bucket_rank,
           CAST(last_rank * pct % 100 AS DOUBLE) / 100 AS fraction
    FROM cumulative
    CROSS JOIN (VALUES {percentiles}) AS percentiles(pct)
    CROSS JOIN (VALUES (0), (1)) AS sides(side)
)
SELECT group_id, bucket, pct, bucket_rank, fraction FROM ranked
WHERE bucket_rank >= 0 AND bucket_rank < n
"""
_LOOKUP = "SELECT DISTINCT run, group_id, bucket FROM {column}_ranks JOIN members USING (group_id)"
_PERCENTILES = """
WITH counts AS (
    SELECT group_id, bucket, ms, count(*) AS n
    FROM {bucketed} JOIN {column}_lookup USING (run, bucket)
    GROUP BY group_id, bucket, ms
), cumulative AS (
    SELECT *, sum(n) OVER (PARTITION BY group_id, bucket ORDER BY ms) AS end_rank FROM counts
)
SELECT group_id, pct, min(ms) + (max(ms) - min(ms)) * max(fraction) AS ms
FROM cumulative JOIN {column}_ranks USING (group_id, bucket)
WHERE bucket_rank >= end_rank - n AND bucket_rank < end_rank
GROUP BY group_id, pct
"""


class PercentileQuery(NamedTuple):
    """`temporary_tables` maps names to SQL, and must be materialized in order before `sql` runs.

    If the planner had to estimate their sizes, it would build a hash table of all the frames.
    """

    temporary_tables: dict[str, str]
    sql: str


def build_percentile_query(column: str) -> PercentileQuery:
    fields = {
        "column": column,
        "bucketed": _BUCKETED.format(column=column),
        "percentiles": ", ".join(f"({percentile})" for percentile in PERCENTILES),
    }
    temporary_tables = {
        f"{column}_ranks": _RANKS.format(**fields),
        f"{column}_lookup": _LOOKUP.format(**fields),
    }
    return PercentileQuery(temporary_tables, _PERCENTILES.format(**fields))


# A sum of integer nanoseconds does not depend on its order, so both engines rank causes equally.
CAUSES = """
WITH included AS (
    SELECT hitches.*, run_id, CAST(round((frame_ms - typical_ms) * 1e6) AS BIGINT) AS lost_ns
    FROM hitches JOIN members ON hitches.run = members.run AND group_id = 0
), totals AS (
    SELECT cause, count(DISTINCT run) AS runs, count(*) AS hitches, sum(lost_ns) AS total_lost_ns,
           count(DISTINCT detail) AS details
    FROM included GROUP BY cause
), ranked AS (
    SELECT *,
           row_number() OVER (PARTITION BY cause ORDER BY frame_ms DESC, run_id, frame)
           AS hitch_rank
    FROM included
)
SELECT * FROM totals JOIN ranked USING (cause)
WHERE hitch_rank = 1
ORDER BY runs DESC, total_lost_ns DESC, cause
"""
