"""What a data set says about which vertices correspond."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from meshcorr.core.arrays import Ints
from meshcorr.core.maps import GroundTruth
from meshcorr.core.points import UNMATCHED

MarkKind: TypeAlias = Literal["vts", "labels", "numbering", "landmarks"]


@dataclass(frozen=True, eq=False)
class Marks:
    """Names for some of a mesh's vertices, shared by a data set: vertices with the same mark correspond.

    The mark is the line of a `.vts` file, the value in a label file, the vertex's own number, or a landmark's number.
    """

    kind: MarkKind
    vertices: Ints
    """(marked,) in the file's numbering; a vertex may carry several marks."""
    marks: Ints
    """(marked,) not negative; a mark may sit on several vertices."""
    mirrored: Ints | None = None
    """(marked,) the vertex on the other side of a symmetric shape from each of `vertices`, if known."""

    @classmethod
    def numbering(cls, vertex_count: int) -> "Marks":
        return cls("numbering", np.arange(vertex_count), np.arange(vertex_count))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Marks) and all(map(np.array_equal, vars(self).values(), vars(other).values()))

    def mirror(self) -> "Marks | None":
        """The marks with left and right exchanged."""
        return None if self.mirrored is None else Marks(self.kind, self.mirrored, self.marks, self.vertices)

    def pairs_with(self, target: "Marks") -> GroundTruth:
        """Each marked vertex here with the first vertex of `target` that has its mark."""
        known, first = np.unique(target.marks, return_index=True)
        places = np.minimum(np.searchsorted(known, self.marks), len(known) - 1)
        partners = np.where(known[places] == self.marks, target.vertices[first[places]], UNMATCHED)
        return GroundTruth(self.vertices[partners != UNMATCHED], partners[partners != UNMATCHED])
