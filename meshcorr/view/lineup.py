"""The scenes that `view` shows."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from meshcorr.core.arrays import Floats
from meshcorr.core.errors import MeshcorrError, printable
from meshcorr.core.landmarks import PinPairs
from meshcorr.core.maps import GroundTruth, PointMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.points import UNMATCHED
from meshcorr.core.progress import Progress, tracked
from meshcorr.core.settings import ShapeSettings
from meshcorr.core.surface import TUNED_VERTEX_COUNT
from meshcorr.formats.meshes.materials import warn_of_missing_files
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.curvature import curvature_frames
from meshcorr.geometry.geodesics import Geodesics
from meshcorr.geometry.proxy import make_proxy
from meshcorr.matching.prepared import PreparedMesh
from meshcorr.preprocess.patches import polar_patches
from meshcorr.view.colors import CONFIDENCE, ERROR, error_colors, position_colors, scale_colors
from meshcorr.view.materials import own_face_groups
from meshcorr.view.orientation import like
from meshcorr.view.patch import patch_scene
from meshcorr.view.pinning import Pin, Pinboard
from meshcorr.view.scene import PLAIN, FaceGroup, Legend, Panel, Posed, Scene

_MOST_PATCH_VERTICES = 20_000


class Mapped(NamedTuple):
    """A mesh to show, with its map to the target."""

    source: PreparedMesh
    point_map: PointMap


class Lineup:
    """Meshes that are mapped to one target, each turned as the target is. The target is shown last."""

    def __init__(self, mapped: Sequence[Mapped], target: Posed) -> None:
        self._maps = [point_map for _, point_map in mapped]
        shares = {verdict.mesh: verdict.share for point_map in self._maps for verdict in point_map.verdicts}

        def to_scale(posed: Posed) -> Posed:
            """A part is as large as it would be on its whole."""
            share = shares.get(posed.mesh.name, 1)
            return posed._replace(surface=posed.surface.with_area(share)) if share < 1 else posed

        self._target = target = to_scale(target)
        self._labels = [point_map.labels(source.surface, target.surface) for source, point_map in mapped]
        self._sources = [
            to_scale(Posed(source.mesh, source.surface, like(source.surface, labels, target.surface, target.rotation)))
            for (source, _), labels in zip(mapped, self._labels, strict=True)
        ]
        self.posed = [*self._sources, target]
        self._titles = _titles(self.posed)
        self._places = [*map(self._places_of, self._maps), target.positions]

    def colors(self) -> Scene:
        everyone = zip(self.posed, self._places, strict=True)
        return self._scene([posed.in_colors(position_colors(places, self._places[-1])) for posed, places in everyone])

    def textures(self, retarget: Callable[[Mesh, Mesh, PointMap], Mesh], progress: Progress) -> Scene:
        """`retarget` gives a mesh the look of the target, by the map between them."""
        target, dressed = self._target, []
        for posed, point_map in tracked(list(zip(self._sources, self._maps, strict=True)), "Texturing", progress):
            mesh = retarget(posed.mesh, target.mesh, point_map)
            dressed.append(own_face_groups(Posed(mesh, clean(mesh), posed.rotation)))
        if not dressed:
            warn_of_missing_files(target.mesh)
        return self._scene([*dressed, own_face_groups(target)])

    def errors(self, truths: Sequence[GroundTruth]) -> Scene:
        geodesics, face_groups, notes = Geodesics(self._target.surface), [], []
        for posed, labels, truth in zip(self._sources, self._labels, truths, strict=True):
            errors = geodesics.errors(labels[truth.source], truth.target) / geodesics.diameter
            face_groups.append(posed.in_colors(error_colors(posed.surface, truth.source, errors)))
            notes.append(f", mean {errors.mean():.2%}")
        return self._scene([*face_groups, self._target.in_colors(PLAIN)], ERROR, notes)

    def confidences(self) -> Scene:
        face_groups = []
        for posed, point_map in zip(self._sources, self._maps, strict=True):
            if point_map.confidence is None:
                raise MeshcorrError(
                    f"{posed.mesh.name}: its map holds no confidence; give an .h5 from `meshcorr match`, or no --map"
                )
            values = np.where(point_map.vertices == UNMATCHED, np.nan, point_map.confidence)
            face_groups.append(posed.in_colors(scale_colors(values, CONFIDENCE)))
        return self._scene([*face_groups, self._target.in_colors(PLAIN)], CONFIDENCE)

    def _scene(
        self, face_groups: Sequence[tuple[FaceGroup, ...]], legend: Legend | None = None, notes: Sequence[str] = ()
    ) -> Scene:
        panels: list[Panel] = []
        for position, posed in enumerate(self.posed):
            is_used = np.bincount(posed.faces.ravel(), minlength=len(posed.mesh.vertices)) > 0
            title = self._titles[position] + (notes[position] if position < len(notes) else "")
            panels.append(
                posed.panel(title, face_groups[position], np.where(is_used[:, None], self._places[position], np.nan))
            )
        return Scene(tuple(panels), legend)

    def _places_of(self, point_map: PointMap) -> Floats:
        positions, points = self._target.positions, point_map.points
        places = points.interpolate(self._target.mesh.faces, positions) if points else positions[point_map.vertices]
        return np.where((point_map.vertices == UNMATCHED)[:, None], np.nan, places)


def _titles(everyone: Sequence[Posed]) -> list[str]:
    names = [Path(posed.mesh.name) for posed in everyone]
    is_clear = len({name.name for name in names}) == len(set(names))
    return [printable(name.name if is_clear else str(Path(*name.parts[-2:]))) for name in names]


def own_looks(pair: Sequence[Posed]) -> Scene:
    """Meshes with no map between them, each in its own materials."""
    titled = zip(pair, _titles(pair), strict=True)
    return Scene(tuple(posed.panel(title, own_face_groups(posed)) for posed, title in titled))


def with_pins(scene: Scene, pair: Sequence[Posed], pins: PinPairs | None, is_editable: bool) -> Scene:
    given = []
    if pins:
        points = np.stack([posed.in_view(pins.positions[:, side]) for side, posed in enumerate(pair)], axis=1)
        given = list(map(Pin, map(printable, pins.names), points.tolist()))
    return replace(scene, pins=Pinboard(given, is_editable))


def all_pins(pair: Sequence[Posed], given: PinPairs | None, clicked: Sequence[Pin]) -> tuple[list[str], Floats]:
    """The names and the (P, 2, 3) points in the frames of the two files."""
    points = np.reshape([pin.points for pin in clicked], (-1, 2, 3))
    points = np.stack([posed.in_file(points[:, side]) for side, posed in enumerate(pair)], axis=1)
    names = [pin.name for pin in clicked]
    return ([*given.names, *names], np.concatenate([given.positions, points])) if given else (names, points)


def check_vertex(mesh: Mesh, vertex: int) -> None:
    if not 0 <= vertex < len(mesh.vertices):
        raise MeshcorrError(f"{mesh.name}: has vertices 0 to {len(mesh.vertices) - 1}, and --vertex is {vertex}")


def patch_of(posed: Posed, vertex: int, settings: ShapeSettings) -> Scene:
    """The patch that `preprocess` makes at a vertex of the file; on a large mesh, that of the nearest on its proxy."""
    title = f"{printable(Path(posed.mesh.name).name)}, vertex {vertex}"
    centre = int(posed.surface.from_file[vertex])
    if len(posed.surface.vertices) > _MOST_PATCH_VERTICES:
        proxy = make_proxy(posed.surface, TUNED_VERTEX_COUNT)
        mesh = Mesh(proxy.in_file(proxy.vertices), proxy.faces)
        nearest = np.linalg.norm(mesh.vertices - posed.mesh.vertices[vertex], axis=1).argmin()
        posed = Posed(mesh, clean(mesh), posed.rotation)
        centre = int(posed.surface.from_file[nearest])
    geodesics = Geodesics(posed.surface)
    frames = curvature_frames(posed.surface, geodesics.remoteness())
    patches = polar_patches(geodesics, frames, settings.patch_size, settings.patch_radius)
    return patch_scene(posed, frames, patches, centre, title)
