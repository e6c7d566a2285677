"""Which particles hang together."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


def connected_sets(count: int, pairs: Sequence[NDArray[np.int32]]) -> NDArray[np.intp]:
    """The number of each particle's set. In each round every set hangs itself on the lowest of its neighbours."""
    ends = np.concatenate([np.empty((0, 2), np.intp), *pairs])
    leaders = np.arange(count)
    while len(ends := ends[ends[:, 0] != ends[:, 1]]):
        np.minimum.at(leaders, ends.max(axis=1), ends.min(axis=1))
        while not np.array_equal(higher := leaders[leaders], leaders):
            leaders = higher
        ends = leaders[ends]
    return np.unique(leaders, return_inverse=True)[1]
