"""The UV layout to bake into: the mesh's own if it can hold a texture, or else a new one from xatlas."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.errors import MeshcorrError, warn
from meshcorr.core.mesh import Mesh, Polygons
from meshcorr.core.surface import area_vectors
from meshcorr.formats.export.rows import distinct_rows
from meshcorr.formats.export.tangents import signed_areas
from meshcorr.geometry.welding import weld_seams

if TYPE_CHECKING:
    import xatlas

_PATCH_FACES = 4000  # xatlas's time grows much faster than a component's faces, and it takes components side by side
_PACKING_SIZE = 1024  # it packs texel by texel, and a finer grid gains little
_MEAN_FACE_AREA = 100.0  # it ignores faces below a fixed area
_MOST_COLLAPSED = 0.02
_MOST_TILES = 16
_SPARSE = 0.15


def own_uvs(mesh: Mesh) -> Floats | None:
    """The mesh's (F, 3, 2) UVs; None if it has none, or, with a warning, if they cannot be baked into."""
    if (uvs := mesh.corner_uvs) is None:
        return None
    areas, uv_areas = np.linalg.norm(area_vectors(mesh.vertices, mesh.faces), axis=1), np.abs(signed_areas(uvs))
    if not np.isfinite(uvs).all():
        fault = "some faces have no UVs"
    elif areas[uv_areas == 0].sum() > _MOST_COLLAPSED * areas.sum():
        fault = "its UVs give some faces no area"
    elif uv_areas.sum() > _MOST_TILES or np.ptp(uvs, axis=1).max() > 1.001:
        fault = "its UVs repeat the image"
    else:
        return uvs
    warn(f"{mesh.name}: {fault}, so they are replaced")
    return None


def unwrap(mesh: Mesh, size: int, padding: int) -> Floats:
    """(F, 3, 2) UVs whose charts have room for `padding` texels of `size` around them, and which cut no polygon."""
    try:
        import xatlas
    except ImportError as error:
        raise MeshcorrError(
            f"{mesh.name}: needs new UVs, and xatlas, which makes them, has no wheel for this platform; build it with "
            "`pip install xatlas` and a C++ compiler, unwrap the mesh elsewhere, or use --mode copy or --vertex-colors"
        ) from error
    area = np.linalg.norm(area_vectors(mesh.vertices, mesh.faces), axis=1).mean()
    if not area > 0:
        raise MeshcorrError(f"{mesh.name}: has no triangle with an area, so it cannot hold a texture")
    positions = (mesh.vertices - mesh.vertices[mesh.faces[0, 0]]) * np.sqrt(_MEAN_FACE_AREA / area)
    faces, polygons = weld_seams(mesh.vertices, mesh.faces)[mesh.faces], mesh.polygons
    centers = positions[faces[polygons.first_faces]].mean(axis=1)[polygons.of_faces]
    patches = list(_patches(centers.T.copy(), np.arange(len(faces))))
    atlas = xatlas.Atlas()
    for patch in patches:
        used, corners = np.unique(faces[patch], return_inverse=True)
        local = positions[used] - centers[patch[0]]
        atlas.add_mesh(local.astype(np.float32), corners.reshape(-1, 3).astype(np.uint32))
    uvs = np.empty((len(faces), 3, 2))
    uvs[np.concatenate(patches)] = _generate(atlas, size, padding)

    if polygons.are_cut(uvs).any():
        uvs = _rejoined(uvs, positions[faces], polygons) * [atlas.width, atlas.height]
        distinct, corners = distinct_rows(faces.ravel(), *uvs.reshape(-1, 2).T)
        atlas = xatlas.Atlas()
        atlas.add_uv_mesh(uvs.reshape(-1, 2)[distinct].astype(np.float32), corners.reshape(-1, 3).astype(np.uint32))
        uvs = _generate(atlas, size, padding)
    if (used_share := np.abs(signed_areas(uvs)).sum()) < _SPARSE:
        warn(f"{mesh.name}: its new UVs use only {used_share:.0%} of the image; raise --size or lower --padding")
    return uvs


def _patches(centers: Floats, faces: Ints) -> Iterator[Ints]:
    """Halve the faces across their longest extent until they are few. Those with one (3, F) centre stay together."""
    along = centers[np.ptp(centers, axis=1).argmax()]
    is_low = along < np.median(along)
    if len(faces) <= _PATCH_FACES or not is_low.any():
        yield faces
    else:
        for half in (is_low, ~is_low):
            yield from _patches(centers.compress(half, axis=1), faces[half])


def _generate(atlas: "xatlas.Atlas", size: int, padding: int) -> Floats:
    """(faces, 3, 2) of all the atlas's meshes in a row."""
    import xatlas

    options = xatlas.PackOptions()
    options.resolution = min(size, _PACKING_SIZE)
    options.padding = int(np.ceil(padding * options.resolution / size))
    atlas.generate(pack_options=options)
    uvs = np.concatenate([uvs[corners] for _, corners, uvs in map(atlas.get_mesh, range(atlas.mesh_count))])
    margin = min((padding + 1) / size, 0.25)
    return margin + (1 - 2 * margin) * uvs.astype(np.float64)


def _rejoined(uvs: Floats, triangles: Floats, polygons: Polygons) -> Floats:
    """xatlas sees only triangles. Lay each polygon that it cut into the chart of its largest one."""
    owners = polygons.of_faces
    cut = np.flatnonzero(polygons.are_cut(uvs)[owners])
    leaders = np.lexsort([-np.abs(signed_areas(uvs)), owners])[polygons.first_faces][owners[cut]]
    sides, uv_sides = (values[leaders, 1:] - values[leaders, :1] for values in (triangles, uvs))
    joined = uvs.copy()
    joined[cut] = uvs[leaders, :1] + (triangles[cut] - triangles[leaders, :1]) @ np.linalg.pinv(sides) @ uv_sides
    outlines = polygons.outlines(joined)
    outlines[polygons.corners[leaders]] = uvs[leaders]  # exactly, so that it stays joined to its chart
    return outlines[polygons.corners]
