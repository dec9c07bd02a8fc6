"""The call tree used by the report, the viewer and the overlay. Standard library only.

A `CallTree` gives each call path an index, so times can be summed by path in a dict or an array,
and compared between frames. `CallTree.build_nodes` turns such sums into a tree for display.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

ROOT_PATH = 0

# Given a tree, the caller's path and the called site, a fold returns the existing path to which
# the call belongs, or None to leave the call a path of its own.
type Fold[Site] = Callable[[CallTree[Site], int, Site], int | None]


@dataclass(slots=True)
class CallNode[Site]:
    """All calls on one path. `children` is sorted by `total_time`, longest first."""

    path: int
    site: Site
    self_time: float
    total_time: float
    children: list[CallNode[Site]] = field(default_factory=list)

    def iterate_depth_first(self) -> Iterator[tuple[int, CallNode[Site]]]:
        """Yield the depth and the node for this node, at depth 0, and for its descendants."""
        stack = [(0, self)]
        while stack:
            depth, node = stack.pop()
            yield depth, node
            stack += [(depth + 1, child) for child in reversed(node.children)]

    def skip_wrappers(self, is_wrapper: Callable[[CallNode[Site]], bool]) -> CallNode[Site]:
        """Return this node without the chain of only children for which `is_wrapper` is true."""
        children = self.children
        while len(children) == 1 and is_wrapper(children[0]):
            children = children[0].children
        return replace(self, children=children)


class CallTree[Site]:
    """The call paths seen so far. `parents` and `sites` are indexed by path.

    A site is any hashable value. Once there are `max_paths` paths, new calls join their caller's.
    """

    def __init__(self, root_site: Site, max_paths: float = float("inf")) -> None:
        self.parents = [ROOT_PATH]
        self.sites = [root_site]
        self._max_paths = max_paths
        self._children: dict[tuple[int, Site], int] = {}

    def resolve_call(self, parent: int, site: Site, folds: Iterable[Fold[Site]] = ()) -> int:
        """Return the path of a call to `site` from `parent`. The first fold that matches wins."""
        for fold in folds:
            if (path := fold(self, parent, site)) is not None:
                return path
        if (path := self._children.get((parent, site))) is None:
            if len(self.sites) >= self._max_paths:
                return parent
            path = self._children[parent, site] = len(self.sites)
            self.parents.append(parent)
            self.sites.append(site)
        return path

    def get_lineage(self, path: int) -> list[int]:
        """Return `path` and its ancestors, innermost first, without the root."""
        lineage = []
        while path != ROOT_PATH:
            lineage.append(path)
            path = self.parents[path]
        return lineage

    def compute_total_times(self, self_times: Mapping[int, float]) -> dict[int, float]:
        """Return the inclusive time of the root, the paths in `self_times` and their ancestors."""
        total_times = {ROOT_PATH: 0, **self_times}
        for path in self_times:
            while (path := self.parents[path]) not in total_times:
                total_times[path] = 0
        # A path's index is above its parent's, so this order visits children first.
        for path in sorted(total_times, reverse=True)[:-1]:
            total_times[self.parents[path]] += total_times[path]
        return total_times

    def build_nodes(
        self, self_times: Mapping[int, float], max_nodes: int | None = None
    ) -> CallNode[Site]:
        """Return the root node for `self_times`, with the `max_nodes` longest paths below it."""
        total_times = self.compute_total_times(self_times)
        paths = sorted(total_times.keys() - {ROOT_PATH}, key=lambda p: (-total_times[p], p))
        paths = paths[:max_nodes]
        nodes = {
            path: CallNode(path, self.sites[path], self_times.get(path, 0), total_times[path])
            for path in (ROOT_PATH, *paths)
        }
        for path in paths:
            nodes[self.parents[path]].children.append(nodes[path])
        return nodes[ROOT_PATH]


def fold_direct_recursion[Site](tree: CallTree[Site], parent: int, site: Site) -> int | None:
    """Merge a call into its caller if both have the same site."""
    return parent if tree.sites[parent] == site else None


def fold_recursion[Site](tree: CallTree[Site], parent: int, site: Site) -> int | None:
    """Merge a call into the ancestor, at any distance, that has the same site."""
    return next((path for path in tree.get_lineage(parent) if tree.sites[path] == site), None)
