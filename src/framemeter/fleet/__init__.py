"""Aggregates many runs with SQL queries on DuckDB or Spark."""
