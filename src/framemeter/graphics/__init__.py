"""Graphics counters, timers and tools. Each part is imported only once the program needs it."""
