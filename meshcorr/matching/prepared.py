"""A mesh that is ready to be matched."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from meshcorr.core.arrays import Bools, Ints
from meshcorr.core.errors import MeshcorrError, listed
from meshcorr.core.mesh import Mesh
from meshcorr.geometry.cleaning import clean


class PreparedMesh:
    """A mesh with what has been worked out about it, so that a target's share of the work is done once."""

    def __init__(self, mesh: Mesh, ignored: Bools | None = None) -> None:
        """The (F,) `ignored` faces are not part of the surface."""
        self.mesh, self.ignored = mesh, ignored
        if ignored is None:
            self.surface = clean(mesh)
        else:
            surface = clean(mesh.with_faces(~ignored))
            self.surface = replace(surface, file_faces=np.flatnonzero(~ignored)[surface.file_faces])
        self.work: dict[Hashable, Any] = {}
        """What each method keeps, under keys of its own."""

    @cached_property
    def mirrored(self) -> "PreparedMesh":
        return PreparedMesh(mirror_image(self.mesh), self.ignored)

    @cached_property
    def ignored_vertices(self) -> Ints:
        """Those of the file that only ignored faces use."""
        faces, ignored = self.mesh.faces, self.ignored
        return np.empty(0, np.int64) if ignored is None else np.setdiff1d(faces[ignored], faces[~ignored])

    def without(self, names: tuple[str, ...]) -> "PreparedMesh":
        """Ignoring its objects and materials of these names, in any letter case."""
        if not names or self.ignored is not None:
            return self
        if names not in self.work:
            wanted, ignored = {name.casefold() for name in names}, np.zeros(len(self.mesh.faces), bool)
            for own, numbers in _groups(self.mesh):
                ignored |= np.isin(numbers, [place for place, name in enumerate(own) if name.casefold() in wanted])
            if ignored.all():
                raise MeshcorrError(f"{self.mesh.name}: --ignore {listed(names)} leaves nothing of it")
            self.work[names] = PreparedMesh(self.mesh, ignored) if ignored.any() else None
        return self.work[names] or self


def unknown_names(names: tuple[str, ...], mesh: Mesh, other: Mesh) -> str:
    """A message if `--ignore` names what neither mesh has; else empty."""
    known = list(dict.fromkeys(name for one in (mesh, other) for own, _ in _groups(one) for name in own))
    if not (unknown := [name for name in names if name.casefold() not in map(str.casefold, known)]):
        return ""
    has = f"they have {listed(known)}, and `meshcorr info` lists them all" if known else "their files name none"
    return f"{mesh.name}: neither it nor {other.name} has an object or material named {listed(unknown)}; {has}"


def _groups(mesh: Mesh) -> list[tuple[Sequence[str], Ints]]:
    """The names of its objects and of its materials, each with (F,) places among them."""
    both = (mesh.objects, mesh.face_objects), ([one.name for one in mesh.materials], mesh.face_materials)
    return [(names, numbers) for names, numbers in both if numbers is not None]


def mirror_image(mesh: Mesh) -> Mesh:
    """With the same vertex numbers, and still facing outward."""
    return replace(mesh.flipped(), vertices=mesh.vertices * (-1, 1, 1))
