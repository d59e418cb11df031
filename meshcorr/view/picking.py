"""From a picked vertex to its match on every mesh."""

from collections.abc import Sequence

import numpy as np

from meshcorr.core.arrays import Floats


def matches_of(places: Sequence[Floats], picked: int, vertex: int) -> dict[int, int]:
    """The vertex of each mesh that corresponds to `vertex` of mesh `picked`; only itself, if it has no match.

    `places` are each mesh's (N, 3) positions on the last mesh, NaN where unmatched.
    """
    place = places[picked][vertex]
    if np.isnan(place).any():
        return {picked: vertex}
    gaps = (np.square(others - place).sum(axis=1) for others in places)
    found = {mesh: int(np.nanargmin(gap)) for mesh, gap in enumerate(gaps) if not np.isnan(gap).all()}
    return found | {picked: vertex}
