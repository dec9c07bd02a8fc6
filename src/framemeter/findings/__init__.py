"""Detectors, which run in the profiled process, and rules, which read their evidence later."""
