"""Files and fonts that are loaded repeatedly."""
