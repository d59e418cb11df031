"""A mesh's size and the state of its surface, in a few numbers."""

from dataclasses import dataclass

import numpy as np

from meshcorr.core.arrays import Ints
from meshcorr.core.mesh import Mesh
from meshcorr.core.surface import area_vectors
from meshcorr.geometry.topology import counted_edges, label_components
from meshcorr.geometry.welding import distinct_faces, weld_seams

_DEGENERATE = 1e-9  # of the mean triangle area


@dataclass(frozen=True)
class Summary:
    """Counts are those of the file. Topology is that of the mesh with its seams welded and each triangle taken once."""

    vertices: int
    triangles: int
    area: float
    """In the file's units, squared."""
    size: tuple[float, float, float]
    """The sides of the box around the vertices that triangles use, in the file's units."""
    has_uv: bool
    has_colors: bool
    attributes: tuple[str, ...]
    """The names of the other numbers at each vertex."""
    components: int
    """Components that share no vertex."""
    closed: bool
    """Whether every edge has exactly two triangles."""
    holes: int
    """Loops of edges that have one triangle; the outline of a sheet is one."""
    non_manifold_edges: int
    """Edges of more than two triangles."""
    degenerate_triangles: int
    repeated_triangles: int
    unused_vertices: int
    seam_vertices: int
    """Vertices that welding merges into another."""


def summarize(mesh: Mesh) -> Summary:
    count = len(mesh.vertices)
    areas = np.linalg.norm(area_vectors(mesh.vertices, mesh.faces), axis=1)
    is_used = np.bincount(mesh.faces.ravel(), minlength=count) > 0
    welded = weld_seams(mesh.vertices, mesh.faces)
    faces = welded.astype(np.int32)[mesh.faces]
    first, second, third = faces.T
    # A flat triangle on three vertices still joins its neighbours; one that repeats a vertex is only an edge.
    is_proper = (first != second) & (second != third) & (third != first)
    proper, collapsed = faces.compress(is_proper, axis=0), faces.compress(~is_proper, axis=0)
    distinct = proper.take(distinct_faces(proper), axis=0)
    edges, face_counts = counted_edges(distinct)
    width, depth, height = (float(np.ptp(axis[is_used])) for axis in mesh.vertices.T)
    return Summary(
        vertices=count,
        triangles=len(mesh.faces),
        area=float(areas.sum()),
        size=(width, depth, height),
        has_uv=mesh.corner_uvs is not None,
        has_colors=mesh.colors is not None,
        attributes=tuple(mesh.attributes),
        components=_count_components(np.concatenate([edges, collapsed[:, :2], collapsed[:, 1:]]), count),
        closed=bool(len(edges) and (face_counts == 2).all()),
        holes=_count_loops(edges[face_counts == 1], count),
        non_manifold_edges=int((face_counts > 2).sum()),
        degenerate_triangles=int((areas <= _DEGENERATE * areas.mean()).sum()),
        repeated_triangles=len(proper) - len(distinct),
        unused_vertices=int((~is_used).sum()),
        seam_vertices=int((welded != np.arange(count)).sum()),
    )


def _count_components(edges: Ints, vertex_count: int) -> int:
    return int(np.count_nonzero(np.bincount(label_components(edges, vertex_count)[edges[:, 0]])))


def _count_loops(edges: Ints, vertex_count: int) -> int:
    """Independent cycles, so that two holes that meet at a vertex are two, and the open boundary of a fin is none."""
    return len(edges) - len(np.unique(edges)) + _count_components(edges, vertex_count)
