"""Order statistics for detectors, since importing `statistics` would slow the game's start-up."""

from collections.abc import Collection


def select_quantile[Number: (int, float)](values: Collection[Number], fraction: float) -> Number:
    """Return the item at `fraction` of the sorted `values`. 0.5 selects the upper median."""
    return sorted(values)[int(len(values) * fraction)]
