"""What a data set says about which vertices correspond."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from meshcorr.core.arrays import Ints
from meshcorr.core.maps import UNMATCHED, GroundTruth

MarkKind: TypeAlias = Literal["vts", "labels", "numbering"]


@dataclass(frozen=True, eq=False)
class Marks:
    """Names for some of a mesh's vertices, shared by a data set: vertices with the same mark correspond.

    The mark is the line of a `.vts` file, the value in a per-vertex label file, or the vertex's own number.
    """

    kind: MarkKind
    vertices: Ints
    """(marked,) in the file's numbering; a vertex may carry several marks."""
    marks: Ints
    """(marked,) not negative; a mark may sit on several vertices."""

    @classmethod
    def numbering(cls, vertex_count: int) -> "Marks":
        return cls("numbering", np.arange(vertex_count), np.arange(vertex_count))

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Marks)
            and self.kind == other.kind
            and np.array_equal(self.vertices, other.vertices)
            and np.array_equal(self.marks, other.marks)
        )

    def pairs_with(self, target: "Marks") -> GroundTruth:
        """Each marked vertex here with the first vertex of `target` that has its mark."""
        known, first = np.unique(target.marks, return_index=True)
        places = np.minimum(np.searchsorted(known, self.marks), len(known) - 1)
        partners = np.where(known[places] == self.marks, target.vertices[first[places]], UNMATCHED)
        return GroundTruth(self.vertices[partners != UNMATCHED], partners[partners != UNMATCHED])
