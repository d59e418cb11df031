"""New triangulations of a surface, whose vertices are known as points on the old one.

Both kinds keep orientation, components, holes and handles. Non-manifold edges and vertices are cut open and become
boundaries. The vertex count is met exactly unless removing more would tear or fold the surface.
"""

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.points import FacePoints
from meshcorr.core.surface import Surface
from meshcorr.geometry.remeshing.collapsing import Collapser
from meshcorr.geometry.remeshing.half_edges import EditableMesh, edges_of, editable, fans_of, finished, resized
from meshcorr.geometry.remeshing.shaping import flip_edges, relative_lengths, relax, split_edges

_SPLIT_ABOVE = 1.0  # spacings
_SHORT_ENOUGH = 1.15  # spacings; the last few splits are not worth a pass each
_MOST_SPLIT_PASSES = 40
_RELAXATIONS = 6
_REMESH_EVENNESS = 0.1
_DECIMATE_EVENNESS = 1e-5  # only settles the order where the surface is flat
_JITTER = 0.3  # deviation of each vertex's log tolerance; with less, an even mesh collapses back to itself


def remesh(
    surface: Surface, vertex_count: int, random: np.random.Generator, density: Floats | None = None
) -> tuple[Floats, Ints, FacePoints]:
    """(V', 3) vertices and (F', 3) near-equilateral faces, and the vertices as points on `surface`.

    Vertices per area follow the (V,) `density`, whose scale does not matter. Parts thinner than an edge get a few more.
    """
    _check_count(vertex_count)
    face_spacing = _spacing(surface, vertex_count, density)[surface.faces]

    def spacing_on(mesh: EditableMesh) -> Floats:
        return np.einsum("vc,vc->v", mesh.barycentric, face_spacing.take(mesh.anchors, axis=0))

    whole = editable(surface)
    mesh, original = resized(whole, 0), fans_of(whole)
    for _ in range(_MOST_SPLIT_PASSES):
        spacing = spacing_on(mesh)
        flip_edges(mesh, spacing)
        edges = edges_of(mesh)
        lengths = np.empty(len(edges))
        relative_lengths(mesh.tails, mesh.points, spacing, edges, lengths)
        enough = len(mesh.points) > 2 * vertex_count  # a surplus, so that collapsing forgets the old triangles
        if enough and lengths.max() < _SHORT_ENOUGH:
            break
        long = np.flatnonzero(lengths > min(_SPLIT_ABOVE, 0.8 * lengths.max()))
        edges = edges[long[np.argsort(-lengths[long])[: 2 * vertex_count]]]
        mesh = resized(mesh, len(edges))
        made = split_edges(mesh, original, edges, random.uniform(0.35, 0.65, len(edges)))
        mesh = resized(mesh, made - len(edges))

    collapser = Collapser(mesh, original, _REMESH_EVENNESS, by_area=False)
    jitter = random.lognormal(0, _JITTER, len(mesh.points))
    spacing = spacing_on(mesh)
    while collapser.collapse_some(vertex_count, spacing * jitter):
        spacing = spacing_on(mesh)
        flip_edges(mesh, spacing)
    for _ in range(_RELAXATIONS):
        relax(mesh, original, spacing)
        spacing = spacing_on(mesh)
        flip_edges(mesh, spacing)
    return finished(mesh)


def decimate(surface: Surface, vertex_count: int, random: np.random.Generator) -> tuple[Floats, Ints, FacePoints]:
    """As `remesh`, but by quadric error: long thin triangles where the surface is straight. It adds no vertices."""
    _check_count(vertex_count)
    whole = editable(surface)
    mesh, original = resized(whole, 0), fans_of(whole)
    collapser = Collapser(mesh, original, _DECIMATE_EVENNESS, by_area=True)
    jitter = random.lognormal(0, _JITTER, len(mesh.points))
    while collapser.collapse_some(vertex_count, jitter):
        pass
    return finished(mesh)


def _check_count(vertex_count: int) -> None:
    if vertex_count < 4:
        raise MeshcorrError(f"cannot remesh to {vertex_count} vertices; ask for at least 4")


def _spacing(surface: Surface, vertex_count: int, density: Floats | None) -> Floats:
    """(V,) the edge length of the equilateral triangles that give this many vertices at this density."""
    if density is None:
        density = np.ones(len(surface.vertices))
    if density.shape != (len(surface.vertices),) or not (np.isfinite(density) & (density > 0)).all():
        raise MeshcorrError(f"the density must be one positive number for each of the {len(surface.vertices)} vertices")
    area_per_vertex = (surface.vertex_areas * density).sum() / (vertex_count * density)
    return np.sqrt(area_per_vertex * 2 / np.sqrt(3))
