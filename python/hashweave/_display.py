"""How long numbers and large arrays are shown."""

from collections.abc import Callable
from typing import Any

_EDGE_ITEMS = 3
_MOST_ITEMS = 200
_EDGE_DIGITS = 8


def short_number(number: object) -> str:
    digits = str(number)
    return digits if len(digits) <= 3 * _EDGE_DIGITS else f"{digits[:_EDGE_DIGITS]}...{digits[-_EDGE_DIGITS:]}"


def abbreviated(shape: tuple[int, ...], fetch: Callable[[Any], Any], ring: str) -> str:
    """Fetches only the elements that it shows, and one in place of each gap."""
    import numpy as np

    large = np.prod(shape) > _MOST_ITEMS
    edges = [*range(_EDGE_ITEMS + 1), *range(-_EDGE_ITEMS, 0)]
    index = np.ix_(*(edges if length > len(edges) else range(length) for length in shape)) if large else ...
    text = np.array2string(
        fetch(index),
        separator=", ",
        prefix="Array(",
        threshold=0 if large else _MOST_ITEMS,
        edgeitems=_EDGE_ITEMS,
        formatter={"object": short_number},
    )
    return f"Array({text}, {f'shape={shape}, ' if large or 0 in shape else ''}{ring})"
