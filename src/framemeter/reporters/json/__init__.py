"""JSON output. Times are in milliseconds, and an unknown value is null."""
