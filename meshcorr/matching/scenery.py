"""What else a file may hold beside its shape: scenery, which is left out, or a second shape, which is refused."""

import shlex
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.errors import MatchRejected, listed, warn
from meshcorr.core.landmarks import PinPairs
from meshcorr.core.model import Model
from meshcorr.core.surface import Surface
from meshcorr.formats.inputs import PathLike, as_model, is_shipped
from meshcorr.geometry.bodies import Body, large_bodies
from meshcorr.geometry.supports import PLINTH, find_support
from meshcorr.matching.fit.copies import copied_vertices
from meshcorr.matching.prepared import PreparedMesh

_MOST_ROUNDS = 3  # a room's walls, what they hid of each other, and a plinth
_PIN_ON_SHAPE = 0.02  # square roots of the area: a sole that was cut away with the floor
_ALIKE_PLINTHS = 1.5  # in their areas, each over its shape's
_ALIKE_BODIES = 1.7  # in plumpness: any two builds, but not a head and a whole figure


class _Scenery(NamedTuple):
    bare: PreparedMesh
    """The mesh without it."""
    kinds: tuple[str, ...]
    share: float
    """Of the area."""


def without_scenery(mesh: PreparedMesh) -> PreparedMesh:
    """`mesh` itself if it has none."""
    return scenery.bare if (scenery := _scenery(mesh)) else mesh


def staged(
    source: PreparedMesh, target: PreparedMesh, pins: PinPairs | None, has_model: Callable[[PreparedMesh], bool]
) -> tuple[PreparedMesh, PreparedMesh]:
    """The two as they are to be matched, with a word to the user about what is left out."""
    own, other = _scenery(source), _scenery(target)
    if not (own or other):
        return source, target
    is_pinned = pins is not None and any(
        map(_is_pinned, (source, target), pins.vertices.T, pins.positions.swapaxes(0, 1))
    )
    # Like plinths are part of the design, as on chess pieces, unless a model knows what stands on them.
    if (
        is_pinned
        or _is_copy(source, target)
        or (own and other and _are_alike(own, other) and not has_model(other.bare))
    ):
        return _with_scenery(source), _with_scenery(target)
    for scenery in filter(None, (own, other)):
        if warn not in scenery.bare.work:  # once for a batch's target
            scenery.bare.work[warn] = True
            warn(
                f"{scenery.bare.mesh.name}: {' and '.join(f'a {kind}' for kind in scenery.kinds)} "
                f"({scenery.share:.0%} of its area) is left unmatched; --keep-scenery matches it too"
            )
    return without_scenery(source), without_scenery(target)


def expects_scenery(given: Model | PathLike | None) -> bool:
    """Whether the user's own model is bound to whole files, or its reference stands on something."""
    if given is None or is_shipped(given):
        return False
    model = as_model(given)
    is_bound = not (model.takes_any_triangulation or model.training.parts)
    return is_bound or _scenery(PreparedMesh(model.reference)) is not None


def _scenery(mesh: PreparedMesh) -> _Scenery | None:
    if _Scenery not in mesh.work:
        # A stated scale is the shape's, and a floor may be many times as large.
        bare = PreparedMesh(replace(mesh.mesh, scale=None), mesh.ignored) if mesh.mesh.scale else mesh
        kinds: list[str] = []
        left = 1.0
        while len(kinds) < _MOST_ROUNDS and PLINTH not in kinds and (found := find_support(bare.surface)):
            kinds.append(found.kind)
            left *= 1 - bare.surface.face_areas @ found.faces
            bare = bare.cut(found.faces)
        if kinds and mesh.mesh.scale:
            bare = bare.of(mesh.mesh)
        if kinds:
            bare.work[_Scenery] = None
        mesh.work[_Scenery] = _Scenery(bare, tuple(dict.fromkeys(kinds)), 1 - left) if kinds else None
    return mesh.work[_Scenery]


def _with_scenery(mesh: PreparedMesh) -> PreparedMesh:
    """A twin in which none is found, so that all later steps take it whole."""
    if _scenery(mesh) and _with_scenery not in mesh.work:
        mesh.work[_with_scenery] = twin = mesh.of(mesh.mesh)
        twin.work[_Scenery] = None
    return mesh.work.get(_with_scenery, mesh)


def _is_pinned(mesh: PreparedMesh, vertices: Ints, places: Floats) -> bool:
    """A pin on the scenery says that it belongs to the shape."""
    bare = without_scenery(mesh)
    surface = bare.surface
    gaps = np.linalg.norm(surface.vertices[surface.from_file[vertices]] - surface.from_file_frame(places), axis=1)
    return bare is not mesh and bool((np.isin(vertices, bare.ignored_vertices) & (gaps > _PIN_ON_SHAPE)).any())


def _is_copy(source: PreparedMesh, target: PreparedMesh) -> bool:
    if source.mesh.scale or target.mesh.scale:
        return source.mesh.fingerprint == target.mesh.fingerprint
    return copied_vertices(source.surface, target.surface) is not None


def _are_alike(own: _Scenery, other: _Scenery) -> bool:
    sizes = [scenery.share / (1 - scenery.share) for scenery in (own, other)]
    return own.kinds == other.kinds == (PLINTH,) and _is_within(sizes[0], sizes[1], _ALIKE_PLINTHS)


def _is_within(one: float, other: float, factor: float) -> bool:
    return one < factor * other and other < factor * one


def check_one_shape(source: PreparedMesh, target: PreparedMesh, reason: str = "") -> None:
    """Refuse a mesh of several shapes beside a mesh of one.

    Open pieces may be one shape that a view has severed, so they are only named after the `reason` of a failed match.
    """
    for mesh, other in ((source, target), (target, source)):
        if len(bodies := _bodies(mesh)) == 1 or len(_bodies(other)) > 1:
            continue
        names = [_names(mesh, body) for body in bodies]
        pieces = listed([_described(mesh.surface, body, own) for body, own in zip(bodies, names, strict=True)])
        found = f"{len(bodies)} large separate components, where {other.mesh.name} has one: {pieces}"
        remedy = "Split the file into one for each shape"
        if all(names) and len(set().union(*names)) == sum(map(len, names)):
            remedy += f", or give {' '.join(f'--ignore {shlex.quote(name)}' for own in names[1:] for name in own)}"
        plumpness = _bodies(other)[0].plumpness
        is_alike = all(_is_within(body.plumpness, plumpness, _ALIKE_BODIES) for body in bodies)
        if all(body.is_closed for body in bodies) and (reason or is_alike or not _bodies(other)[0].is_closed):
            raise MatchRejected(f"{mesh.mesh.name}: has {found}. {remedy}; if they are one shape, give --keep-scenery")
        if reason:
            raise MatchRejected(f"{reason}. Also, {mesh.mesh.name} has {found}. If they are separate shapes: {remedy}")


def _bodies(mesh: PreparedMesh) -> list[Body]:
    if Body not in mesh.work:
        mesh.work[Body] = large_bodies(mesh.surface)
    return mesh.work[Body]


def _names(mesh: PreparedMesh, body: Body) -> list[str]:
    if (objects := mesh.mesh.face_objects) is None:
        return []
    return [mesh.mesh.objects[one] for one in np.unique(objects[mesh.surface.file_faces[body.faces]]) if one >= 0]


def _described(surface: Surface, body: Body, names: list[str]) -> str:
    figures = f"{body.share:.0%} of the area ({len(np.unique(surface.faces[body.faces]))} vertices"
    return f"{figures}, named {listed(names)})" if names else f"{figures})"
