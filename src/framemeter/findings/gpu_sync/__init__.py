"""Calls that wait for the GPU: `gpu-readback` and `buffer-stall`."""
