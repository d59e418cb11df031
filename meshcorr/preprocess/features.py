"""A mesh's own numbers at each vertex, such as colour or thickness, as further inputs to a network."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Mesh
from meshcorr.core.shape import Shape
from meshcorr.core.surface import Surface

_MOST_DEVIATIONS = 8  # so that a stray value cannot swamp the network


def feature_name(typed: str) -> str:
    name = typed.strip().casefold()
    return "color" if name in ("colour", "colors", "colours", "rgb") else name


def feature_scales(names: Sequence[str], meshes: Iterable[Mesh]) -> dict[str, Floats]:
    """(2, C) for each name: the mean and the standard deviation of its columns over all the meshes."""
    moments: dict[str, list[Floats]] = {name: [] for name in sorted(names)}
    for mesh in meshes if names else ():
        for name, earlier in moments.items():
            values = np.ma.masked_invalid(_attribute(mesh, name, earlier[0].shape[1] if earlier else None))
            earlier.append(np.ma.stack([values.mean(axis=0), values.var(axis=0)]).filled(0))
    scales = {}
    for name, each in moments.items():
        means, variances = np.stack(each, axis=1)
        deviations = np.sqrt(variances.mean(axis=0) + means.var(axis=0))
        scales[name] = np.stack([means.mean(axis=0), np.where(deviations > 0, deviations, 1)])
    return scales


def feature_values(mesh: Mesh, surface: Surface, scales: Mapping[str, Floats]) -> Floats:
    """(V, C) standardised, on the mesh's surface or on a proxy of it. A missing value counts as the mean."""
    if not scales:
        return np.empty((len(surface.vertices), 0))
    rows = nearest_file_vertices(mesh, surface)
    columns = [
        (_attribute(mesh, name, scale.shape[1])[rows] - scale[0]) / scale[1] for name, scale in sorted(scales.items())
    ]
    return np.nan_to_num(np.hstack(columns)).clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)


def nearest_file_vertices(mesh: Mesh, surface: Surface) -> Ints:
    """(V,) the mesh's vertex for each vertex of its surface, or of a proxy of that."""
    positions, rows = surface.in_file(surface.vertices), surface.to_file
    if rows.max() < len(mesh.vertices) and np.allclose(mesh.vertices[rows], positions, 0, 1e-6 * surface.scale):
        return rows
    used = np.unique(mesh.faces)
    return used[KDTree(mesh.vertices[used]).query(positions)[1]]


def with_features(shape: Shape, values: Floats) -> Shape:
    return replace(shape, descriptors=np.hstack([shape.descriptors, values.astype(np.float16)]))


def _attribute(mesh: Mesh, name: str, width: int | None) -> Floats:
    found = {feature_name(key): values for key, values in mesh.attributes.items()}
    if mesh.colors is not None:
        found["color"] = mesh.colors[:, :3]
    if name not in found:
        has = ", ".join(found) or "none (PLY and VTK files can hold them)"
        raise MeshcorrError(f"{mesh.name}: has no vertex attribute {name!r}, which the model needs; it has {has}")
    if width not in (None, found[name].shape[1]):
        raise MeshcorrError(f"{mesh.name}: its {name} has {found[name].shape[1]} numbers a vertex; expected {width}")
    return found[name].astype(np.float64)
