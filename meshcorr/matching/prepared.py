"""A mesh that is ready to be matched."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from meshcorr.core.arrays import Bools, Ints
from meshcorr.core.errors import MeshcorrError, listed
from meshcorr.core.mesh import Mesh
from meshcorr.core.surface import Surface
from meshcorr.geometry.capping import capped
from meshcorr.geometry.cleaning import clean


class PreparedMesh:
    """A mesh with what has been worked out about it, so that a target's share of the work is done once."""

    def __init__(self, mesh: Mesh, ignored: Bools | None = None, cut_off: Bools | None = None) -> None:
        """The (F,) `ignored` faces are no part of the surface, which is closed at the (N,) `cut_off` vertices."""
        self.mesh, self.ignored, self._cut_off = mesh, ignored, cut_off
        self.work: dict[Hashable, Any] = {}
        """What each method keeps, under keys of its own."""

    @cached_property
    def surface(self) -> Surface:
        if self.ignored is None:
            return clean(self.mesh)
        surface = clean(self.mesh.with_faces(~self.ignored))
        surface = replace(surface, file_faces=np.flatnonzero(~self.ignored)[surface.file_faces])
        if self._cut_off is None:
            return surface
        surface = capped(surface, self._cut_off[surface.to_file])
        return surface if self.mesh.scale else surface.with_area(1)

    def of(self, mesh: Mesh) -> "PreparedMesh":
        """Another mesh of the same numbering, with the same left out."""
        return PreparedMesh(mesh, self.ignored, self._cut_off)

    @cached_property
    def mirrored(self) -> "PreparedMesh":
        return self.of(mirror_image(self.mesh))

    @cached_property
    def ignored_vertices(self) -> Ints:
        """Those of the file that only ignored faces use, and a cloud's other points among them."""
        if (ignored := self.ignored) is None:
            return np.empty(0, np.int64)
        is_ignored = np.zeros(len(self.mesh.vertices), bool) if self._cut_off is None else self._cut_off.copy()
        is_ignored[self.mesh.faces[ignored]] = True
        is_ignored[self.mesh.faces[~ignored]] = False
        return np.flatnonzero(is_ignored)

    def cut(self, faces: Bools) -> "PreparedMesh":
        """Without these (F,) faces of its surface as well."""
        surface, is_kept = self.surface, np.zeros(len(self.mesh.faces), bool)
        is_kept[surface.file_faces[~faces]] = True
        is_cut_off = np.zeros(len(surface.vertices), bool)
        is_cut_off[surface.faces[faces]] = True
        is_left = np.bincount(surface.faces[~faces].ravel(), minlength=len(is_cut_off)) > 0
        is_unused = np.bincount(self.mesh.faces.ravel(), minlength=len(self.mesh.vertices)) == 0
        is_cut_off = is_cut_off[surface.from_file] & ~(is_unused & is_left[surface.from_file])
        return PreparedMesh(self.mesh, ~is_kept, is_cut_off if self._cut_off is None else is_cut_off | self._cut_off)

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
