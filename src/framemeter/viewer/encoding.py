"""Encodes responses as JSON, and numeric columns in the form that api.js unpacks."""

import base64
import dataclasses
import json
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from framemeter.format.display_text import escape_unprintable
from framemeter.viewer.responses import PackedColumn

# Level 0 does not compress, which is fastest for a page that is served over loopback.
SERVER_COMPRESSION_LEVEL = 0
EXPORT_COMPRESSION_LEVEL = 6


def encode_json(response: object) -> bytes:
    """Encode `response` with the control characters in all of its strings escaped for display."""
    return json.dumps(_escape_strings(response)).encode()


def _escape_strings(value: Any) -> object:
    match value:
        case int() | float() | None:
            return value
        case str():
            return escape_unprintable(value)
        case dict():
            return {key: _escape_strings(item) for key, item in value.items()}
        case list() | tuple():
            return list(map(_escape_strings, value))
    return _escape_strings(dataclasses.asdict(value))


def pack_column(values: NDArray[Any], compression_level: int) -> PackedColumn:
    """Store `values` as uint32 if that is exact, or else as float64, split into byte planes."""
    fits_uint32 = np.all((values >= 0) & (values < 1 << 32) & (np.floor(values) == values))
    words = np.ascontiguousarray(values, "<u4" if fits_uint32 else "<f8")
    planes = words.view(np.uint8).reshape(-1, words.itemsize).T.tobytes()
    return {"width": words.itemsize, "data": deflate_to_base64(planes, compression_level)}


def deflate_to_base64(data: bytes, compression_level: int) -> str:
    return base64.b64encode(zlib.compress(data, compression_level)).decode()
