"""A template laid on a source: the one result that every command reads its own off."""

from collections.abc import Callable
from dataclasses import dataclass

from meshcorr.core.arrays import Bools, Floats
from meshcorr.core.points import FacePoints
from meshcorr.core.surface import Surface


@dataclass(frozen=True, eq=False)
class Registration:
    """The template's own vertices on the source's surface, in the frame of that."""

    template: Surface
    source: Surface
    vertices: Floats
    """(V, 3)"""
    is_present: Bools
    """(V,) False where the source has nothing like it, so that the vertex was only carried along."""
    on_template: Callable[[], tuple[FacePoints, Floats]]
    """Finds each source vertex's point on the template, and its confidence."""
    on_source: Callable[[FacePoints], tuple[FacePoints, Floats]]
    """Finds the place on the source of (P,) points of the template, and its confidence."""
