"""Named points on a mesh."""

from dataclasses import dataclass

import numpy as np

from meshcorr.core.arrays import Bools, Floats, Ints

OTHER_SPACE = np.array([-1.0, -1, 1])
"""Turns LPS coordinates into RAS, and back."""
SEMILANDMARK = "Semi"
"""The description by which SlicerMorph knows one."""


@dataclass(frozen=True, eq=False)
class LandmarkSet:
    """Named points on one specimen, in a fixed order."""

    names: tuple[str, ...]
    positions: Floats
    """(P, 3); NaN for a landmark that has no place."""
    space: str | None = None
    """LPS or RAS; None for the plain coordinates of the mesh's file."""
    confidence: Floats | None = None
    """(P,) from 0 to 1, once they are transferred."""
    descriptions: tuple[str, ...] = ()
    """One for each landmark, such as `Semi`, or none."""
    specimen: str = ""
    """Its name, if the file gives one; once transferred, the stem of the mesh's file."""
    mesh_space: str | None = None
    """Once transferred: LPS or RAS, if the space of the mesh's own file is known. It may differ from `space`."""

    @property
    def is_placed(self) -> Bools:
        return np.asarray(np.isfinite(self.positions).all(axis=1))


def numbered(count: int) -> tuple[str, ...]:
    """The names of landmarks that have none."""
    return tuple(map(str, range(1, count + 1)))


@dataclass(frozen=True, eq=False)
class PinPairs:
    """Places that correspond, on a mesh and on the one that it is matched to, in that order."""

    names: tuple[str, ...]
    vertices: Ints
    """(P, 2) the nearest vertex of each mesh's file."""
    positions: Floats
    """(P, 2, 3) the exact points, each in the frame of its mesh's file."""
