"""The in-game overlay and the hotkeys.

An engine's backend passes input to the `controller`. Before each present, the `panel` lays out a
page on a canvas, which the backend draws in the window.
"""
