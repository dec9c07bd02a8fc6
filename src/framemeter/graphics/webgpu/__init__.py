"""Counters, timers and experiments for wgpu."""
