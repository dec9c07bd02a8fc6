"""The writer, and the sinks that store what it drains from the recorder."""
