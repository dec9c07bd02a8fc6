"""The browser viewer: an HTTP server on loopback, and the page that it serves."""

from pathlib import Path

STATIC_DIRECTORY = Path(__file__).with_name("static")
