"""Values at the vertices of a mesh's file."""

from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from meshcorr.core.arrays import Bools, Floats

Column: TypeAlias = NDArray[Any]
"""(N,) numbers or text."""

COLOR_NAMES = ("red", "green", "blue", "alpha")


@dataclass(frozen=True, eq=False)
class VertexData:
    """Named values at each vertex, as `transfer` takes and returns them."""

    columns: dict[str, Column]
    kinds: dict[str, str] = field(default_factory=dict)
    """What each column was transferred as: scalars, labels, weights or colors."""
    is_matched: Bools | None = None
    """(N,) once transferred. The other vertices hold NaN, empty text, or a negative integer that is not in use."""
    confidence: Floats | None = None
    """(N,) the map's, if it has any."""

    @property
    def values(self) -> NDArray[Any]:
        """(N,) for one column, and otherwise (N, C)."""
        columns = list(self.columns.values())
        return columns[0] if len(columns) == 1 else np.stack(columns, axis=1)


def color_columns(columns: dict[str, Column]) -> list[str]:
    """Those that are named and valued as red, green, blue and perhaps alpha, in that order."""
    numeric = {name.casefold(): name for name, column in columns.items() if column.dtype.kind in "iuf"}
    for spelling in (COLOR_NAMES, "rgba"):
        names = [numeric[word] for word in spelling if word in numeric]
        if set(spelling[:3]) <= set(numeric) and not any(((columns[n] < 0) | (columns[n] > 255)).any() for n in names):
            return names
    return []


def full_brightness(colors: Floats) -> float:
    """1 or 255: what (N, C) colours count up to."""
    return 255.0 if (colors >= 2).any() else 1.0
