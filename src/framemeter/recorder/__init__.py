"""Records zones, frames and counters inside the program. Imports only the standard library."""
