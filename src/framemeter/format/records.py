"""Packs and unpacks the records of a capture."""

import os
import struct
import zlib
from collections.abc import Iterator
from compression import zstd
from enum import IntEnum
from typing import BinaryIO, NamedTuple

from framemeter.format import constants

_HEADER = struct.Struct(constants.HEADER_FORMAT)
_CHECKSUM = struct.Struct(constants.CHECKSUM_FORMAT)
_PREAMBLE = struct.Struct(constants.PREAMBLE_FORMAT)
PREAMBLE = _PREAMBLE.pack(constants.MAGIC, constants.VERSION)
HEADER_SIZE = _HEADER.size + _CHECKSUM.size


class CaptureError(ValueError):
    """A file is not a capture that this release can read."""


class RecordKind(IntEnum):
    METADATA = 1
    FRAMES = 2
    EVENTS = 3


class RecordHeader(NamedTuple):
    """A record's header. docs/capture-format.md gives the meaning of its fields for each kind."""

    kind: int  # a RecordKind, or a kind that a later release added
    thread: int
    start: int
    end: int
    item_count: int  # the number of frames or events
    body_bytes: int  # of the compressed body
    offset: int  # of the body in the file

    @property
    def record_bytes(self) -> int:
        return HEADER_SIZE + self.body_bytes


class RecordPacker:
    """Compresses bodies and adds their headers, reusing one compressor."""

    def __init__(self) -> None:
        parameter = zstd.CompressionParameter
        self._compressor = zstd.ZstdCompressor(
            options={parameter.compression_level: 1, parameter.checksum_flag: True}
        )

    def pack_record(
        self,
        kind: int,
        body: bytes,
        thread: int = 0,
        start: int = 0,
        end: int = 0,
        item_count: int = 0,
    ) -> bytes:
        packed = self._compressor.compress(body, zstd.ZstdCompressor.FLUSH_FRAME)
        header = _HEADER.pack(kind, thread, start, end, item_count, len(packed))
        return b"".join((header, _CHECKSUM.pack(zlib.crc32(header)), packed))


def check_preamble(file: BinaryIO) -> None:
    preamble = file.read(_PREAMBLE.size)
    if not preamble:
        raise CaptureError(f"{file.name} is empty")
    if not constants.MAGIC.startswith(preamble[: len(constants.MAGIC)]):
        raise CaptureError(f"{file.name} is not a framemeter capture")
    if len(preamble) < _PREAMBLE.size:
        raise CaptureError(f"{file.name} is cut off before its first record")
    _, version = _PREAMBLE.unpack(preamble)
    if version != constants.VERSION:
        raise CaptureError(
            f"{file.name} has capture format {version}, and this framemeter reads format "
            f"{constants.VERSION}: upgrade framemeter"
        )


def parse_header(packed: bytes, offset: int) -> RecordHeader:
    return RecordHeader._make((*_HEADER.unpack_from(packed), offset + HEADER_SIZE))


def scan_headers(file: BinaryIO, offset: int) -> Iterator[RecordHeader]:
    """Yield the header of each record from `offset` on, until one is truncated or damaged."""
    file_size = file.seek(0, os.SEEK_END)
    while offset + HEADER_SIZE <= file_size:
        file.seek(offset)
        header, checksum = file.read(_HEADER.size), file.read(_CHECKSUM.size)
        if checksum != _CHECKSUM.pack(zlib.crc32(header)):
            return
        parsed = parse_header(header, offset)
        offset = parsed.offset + parsed.body_bytes
        if offset > file_size:
            return
        yield parsed


def read_body(file: BinaryIO, header: RecordHeader) -> bytes:
    file.seek(header.offset)
    decompressor = zstd.ZstdDecompressor()
    try:
        packed = file.read(min(header.body_bytes, constants.MAX_RECORD_BYTES))
        body = decompressor.decompress(packed, constants.MAX_RECORD_BYTES)
    except zstd.ZstdError as error:
        raise CaptureError(f"{file.name} is damaged at byte {header.offset}: {error}") from None
    if not decompressor.eof:
        raise CaptureError(f"{file.name} is damaged at byte {header.offset}")
    return body
