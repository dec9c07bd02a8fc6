"""A tree over one thread's event chunks. A leaf covers consecutive chunks."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import batched

from framemeter.reader.capture import Capture

LEAF_EVENTS = 1 << 16
LEAF_CHUNKS = 32
FAN_OUT = 4


@dataclass(frozen=True, slots=True)
class Node:
    thread: int
    from_ns: int
    to_ns: int
    chunks: range
    last_offset: int  # the file offset of the last chunk, which changes if the node grows
    may_grow: bool
    children: tuple[Node, ...] = ()

    @property
    def key(self) -> tuple[int, range, int, int]:
        """Nodes with equal keys cover the same zones."""
        return self.thread, self.chunks, self.last_offset, self.to_ns

    @property
    def is_final(self) -> bool:
        """Whether this is an inner node that stays the same however the capture grows."""
        return not self.may_grow and len(self.children) == FAN_OUT

    def iterate_subtree(self) -> Iterator[Node]:
        yield self
        for child in self.children:
            yield from child.iterate_subtree()


def build_leaves(capture: Capture, thread: int) -> list[Node]:
    chunks, leaves = capture.chunks[thread], []
    first = size = 0
    for stop, chunk in enumerate(chunks, 1):
        size += chunk.header.item_count
        is_last = stop == len(chunks)
        if (
            is_last
            or size >= LEAF_EVENTS
            or stop - first == LEAF_CHUNKS
            or not chunks[stop].is_contiguous
        ):
            # The reader treats the open zones of an idle thread as lasting to the capture's end.
            to_ns = max(chunk.end_ns, capture.duration_ns if is_last else 0)
            from_ns, offset = chunks[first].start_ns, chunk.header.offset
            leaves.append(Node(thread, from_ns, to_ns, range(first, stop), offset, is_last))
            first, size = stop, 0
    return leaves


def build_root(nodes: list[Node]) -> Node:
    while len(nodes) > 1:
        nodes = [_build_parent(children) for children in batched(nodes, FAN_OUT, strict=False)]
    return nodes[0]


def _build_parent(children: tuple[Node, ...]) -> Node:
    first, last = children[0], children[-1]
    if first is last:
        return first
    chunks = range(first.chunks.start, last.chunks.stop)
    return Node(
        first.thread, first.from_ns, last.to_ns, chunks, last.last_offset, last.may_grow, children
    )
