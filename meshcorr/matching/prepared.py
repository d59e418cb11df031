"""A mesh that is ready to be matched."""

from collections.abc import Hashable
from dataclasses import replace
from functools import cached_property
from typing import Any

from meshcorr.core.mesh import Mesh
from meshcorr.geometry.cleaning import clean


class PreparedMesh:
    """A mesh with what has been worked out about it, so that a target's share of the work is done once."""

    def __init__(self, mesh: Mesh) -> None:
        self.mesh, self.surface = mesh, clean(mesh)
        self.work: dict[Hashable, Any] = {}
        """What each method keeps, under keys of its own."""

    @cached_property
    def mirrored(self) -> "PreparedMesh":
        return PreparedMesh(mirror_image(self.mesh))


def mirror_image(mesh: Mesh) -> Mesh:
    """With the same vertex numbers, and still facing outward."""
    return replace(mesh.flipped(), vertices=mesh.vertices * (-1, 1, 1))
