"""The truth between two meshes that were named one by one, and not as a data set."""

from pathlib import Path

import numpy as np

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.maps import GroundTruth, PointMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.points import UNMATCHED
from meshcorr.core.truth import Marks
from meshcorr.datasets.collection import ShapeCollection
from meshcorr.datasets.truth import TruthFinder
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.numbering import numbering_fault, same_numbering
from meshcorr.matching.prepared import PreparedMesh


def truth_between(source: PreparedMesh, target: PreparedMesh, true_map: PointMap | None, mode: str) -> GroundTruth:
    """On the two surfaces: from `true_map`, the truth files of the meshes' folder, or their being numbered alike."""
    mesh, other = source.mesh, target.mesh
    if true_map is None and (shapes := _data_set_of(mesh)) and shapes.views:
        return _view_truth(shapes, source, other, mode)
    if true_map is None and mode == "auto" and (shapes := _data_set_of(mesh, other)):
        marks = shapes.marks(Path(other.name).stem) or Marks.numbering(len(other.vertices))
        return TruthFinder(shapes, other, marks, mode).find(Path(mesh.name).stem, mesh, source.surface)
    if true_map is None:
        if mode == "identity" and len(mesh.vertices) != len(other.vertices):
            raise MeshcorrError(
                f"{mesh.name}: has {len(mesh.vertices)} vertices and {other.name} has {len(other.vertices)}, "
                "so --truth identity cannot hold"
            )
        if mode != "identity" and not same_numbering(mesh, other):
            raise MeshcorrError(
                f"{mesh.name}: {numbering_fault(mesh, other)} {other.name} and no truth file, so its error is "
                "unknown; give --true-map, or --truth identity if vertex i is vertex i"
            )
        true_map = PointMap(np.arange(len(mesh.vertices)))
    labels = true_map.labels(source.surface, target.surface)
    return GroundTruth(np.flatnonzero(labels != UNMATCHED), labels[labels != UNMATCHED])


def _view_truth(shapes: ShapeCollection, view: PreparedMesh, target: Mesh, mode: str) -> GroundTruth:
    """A view's labels say where it lies on any whole mesh of the data set that it was made from."""
    home, name = _data_set_of(target), Path(target.name).stem
    if home and home.source_of(name) != name:
        raise MeshcorrError(f"{target.name}: is a view, and errors cannot be measured on one; give a whole mesh")
    marks = (home.marks(name) if home else None) or Marks.numbering(len(target.vertices))
    mesh = shapes.mesh(Path(view.mesh.name).stem)  # with its scale, which the check on coherence relies on
    return TruthFinder(shapes, target, marks, mode).find(Path(mesh.name).stem, mesh, clean(mesh))


def _data_set_of(*meshes: Mesh) -> ShapeCollection | None:
    """The folder that all the meshes were read from, if it is a data set with truth files."""
    paths = [Path(mesh.name) for mesh in meshes]
    if not all(path.is_file() for path in paths):
        return None
    try:
        shapes = ShapeCollection(paths[0].parent)
    except MeshcorrError:
        return None
    has_all = {path.resolve() for path in paths} <= {path.resolve() for path in shapes.files()}
    return shapes if shapes.has_truth_files and has_all else None
