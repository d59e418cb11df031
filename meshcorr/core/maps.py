"""Correspondences. A map from a source to a target has one row for each source vertex and indexes the target."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.mesh import Mesh
from meshcorr.core.points import UNMATCHED, FacePoints
from meshcorr.core.surface import Surface
from meshcorr.core.verdict import Verdict

_SEAM_SAMPLE = 6000  # vertices
_STRAY = 0.05  # square roots of the area: a cloud's point this far from its surface is an outlier


@dataclass(frozen=True)
class MeshIdentity:
    """Enough about a mesh to know it again."""

    name: str
    geometry: str
    """Equal only for the same positions and faces."""
    numbering: str
    """Equal for meshes that have the same triangles, whatever their positions and the order of faces and corners.

    Clouds have no triangles of their own, so theirs is equal only for the same points. All unwelded meshes of one
    size have the same triangles, so theirs also says which corners coincide.
    """
    cloud_faces: str = ""
    """Of a cloud: equal only while it is given the same faces, and so while places on those stay valid."""

    @classmethod
    def of(cls, mesh: Mesh) -> "MeshIdentity":
        if mesh.is_cloud:
            faces = hashlib.sha256(np.ascontiguousarray(mesh.faces, "<i8").tobytes()).hexdigest()[:16]
            return cls(Path(mesh.name).name, mesh.fingerprint, f"{len(mesh.vertices)}-{mesh.fingerprint}", faces)
        mixed = np.zeros(len(mesh.faces), np.uint64)
        for corner in np.sort(mesh.faces, axis=1).T.astype(np.uint64):
            mixed = (mixed + corner + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
            mixed ^= mixed >> np.uint64(29)
        numbering = f"{len(mesh.vertices)}-{int(mixed.sum()):016x}"
        if np.count_nonzero(np.bincount(mesh.faces.ravel())) > 1.5 * len(mesh.faces):
            _, firsts, places = np.unique(mesh.vertices[:_SEAM_SAMPLE] + 0.0, True, True, axis=0)
            numbering += f"-{hashlib.sha256(firsts[places.ravel()].astype('<i8').tobytes()).hexdigest()[:16]}"
        return cls(Path(mesh.name).name, mesh.fingerprint, numbering)

    @property
    def triangles(self) -> str:
        """The part of `numbering` that the face list gives."""
        return "-".join(self.numbering.split("-")[:2])


def shares_triangles(mesh: Mesh, other: Mesh) -> bool:
    """They may by accident: `geometry.numbering` tells whether their vertices correspond."""
    return MeshIdentity.of(mesh).triangles == MeshIdentity.of(other).triangles


@dataclass(frozen=True, eq=False)
class PointMap:
    """Where each vertex of the source lies on the target, both numbered as in their files."""

    vertices: Ints
    """(N,) the target vertex, or UNMATCHED."""
    source: MeshIdentity | None = None
    target: MeshIdentity | None = None

    points: FacePoints | None = None
    """(N,) the exact place on the target's triangles, if known."""
    confidence: Floats | None = None
    """(N,) float32 from 0 to 1, if known."""
    verdicts: tuple[Verdict, ...] = ()
    """On each mesh that was fitted to make this map. Of the files, only `.h5` keeps them."""
    is_mirrored: bool = False
    """Whether it was the source's mirror image that was matched."""

    @classmethod
    def from_labels(
        cls, labels: Ints, source: Mesh, source_surface: Surface, target: Mesh, target_surface: Surface
    ) -> "PointMap":
        """From the (V,) target surface vertex of each source surface vertex."""
        vertices = np.where(labels == UNMATCHED, UNMATCHED, target_surface.to_file[labels])[source_surface.from_file]
        vertices[source.non_finite] = UNMATCHED
        if source.is_cloud:
            places = (source.vertices - source_surface.center) / source_surface.scale
            gaps = np.linalg.norm(places - source_surface.vertices[source_surface.from_file], axis=1)
            vertices[gaps > _STRAY * source_surface.coarseness] = UNMATCHED
        return cls(vertices, MeshIdentity.of(source), MeshIdentity.of(target))

    @classmethod
    def from_points(
        cls, points: FacePoints, confidence: Floats, source: Mesh, source_surface: Surface, target: Mesh, on: Surface
    ) -> "PointMap":
        """From (V,) points on the target's surface `on`, one for each source surface vertex."""
        rounded = cls.from_labels(points.nearest_vertices(on.faces, on.vertices), source, source_surface, target, on)
        faces = on.file_faces[points.faces]
        # By position, as several vertices may lie where a seam was welded.
        first_corners = target.vertices[on.to_file[on.faces[points.faces, 0]]]
        is_turned = (target.vertices[target.faces[faces, 0]] != first_corners).any(axis=1)
        in_file = FacePoints(
            np.where(points.faces == UNMATCHED, UNMATCHED, faces),
            np.where(is_turned[:, None], points.barycentric[:, ::-1], points.barycentric),
        )
        rows, is_matched = source_surface.from_file, rounded.vertices != UNMATCHED
        in_file = FacePoints(np.where(is_matched, in_file.faces[rows], UNMATCHED), in_file.barycentric[rows])
        return replace(rounded, points=in_file, confidence=(confidence[rows] * is_matched).astype(np.float32))

    def labels(self, source_surface: Surface, target_surface: Surface) -> Ints:
        """(V,) the target surface vertex of each source surface vertex."""
        vertices = self.vertices[source_surface.to_file]
        return np.where(vertices == UNMATCHED, UNMATCHED, target_surface.from_file[vertices])


@dataclass(frozen=True, eq=False)
class SoftMap:
    """The likeliest target vertices of each source vertex, likeliest first, both numbered as on their surfaces."""

    labels: Ints
    """(V, candidates)."""
    probabilities: Floats
    """(V, candidates); a row of zeros means that nothing is known."""

    @classmethod
    def certain(cls, labels: Ints) -> "SoftMap":
        """From (V,) labels, which may be UNMATCHED."""
        return cls(np.maximum(labels, 0)[:, None], (labels != UNMATCHED).astype(np.float32)[:, None])


@dataclass(frozen=True, eq=False)
class TemplateMap:
    """Where a surface lies on a model's reference."""

    surface: Surface
    points: FacePoints
    """(V,) on the reference's surface."""
    confidence: Floats
    """(V,) from 0 to 1."""
    fitted: Floats | None = None
    """(L, 3) the reference's vertices deformed onto the surface, if that is how the points were found."""
    verdict: Verdict | None = None


@dataclass(frozen=True, eq=False)
class GroundTruth:
    """Pairs of vertices known to correspond. Truth files repeat some vertices and skip others."""

    source: Ints
    """(pairs,)"""
    target: Ints
    """(pairs,)"""


class Pins(NamedTuple):
    """Places that the user says correspond."""

    vertices: Ints
    """(P,) on the surface being placed."""
    points: FacePoints
    """(P,) on the reference."""
