"""The sampling windows and per-line statistics that the graphics detectors share."""
