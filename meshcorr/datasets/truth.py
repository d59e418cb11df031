"""Deciding what a data set says about a mesh's correspondence to a reference."""

from functools import cached_property

from meshcorr.core.arrays import Ints
from meshcorr.core.errors import MeshcorrError, warn
from meshcorr.core.maps import GroundTruth
from meshcorr.core.mesh import Mesh
from meshcorr.core.surface import Surface
from meshcorr.core.truth import Marks
from meshcorr.datasets.collection import ShapeCollection
from meshcorr.formats.stored.view_index import ViewIndex
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.coherence import coherence
from meshcorr.geometry.numbering import is_numbered_as, numbering_fault, same_numbering
from meshcorr.geometry.symmetry import mirror_vertices

_LEAST_COHERENCE = 0.6


class UnrelatedTruth(MeshcorrError):
    """The data set does not relate the mesh to this reference, though it may relate it to another."""


class TruthFinder:
    """Equal vertex counts alone never imply correspondence: that takes `same_numbering`, truth files or `identity`."""

    def __init__(
        self,
        shapes: ShapeCollection,
        reference: Mesh,
        reference_marks: Marks,
        mode: str,
        surface: Surface | None = None,
    ) -> None:
        """`surface` is `reference` cleaned, for a caller that has it already."""
        self._shapes, self._reference, self._reference_marks, self._mode = shapes, reference, reference_marks, mode
        self.reference_surface = surface or clean(reference)

    def find(self, name: str, mesh: Mesh, surface: Surface) -> GroundTruth:
        """Pairs of vertices of `surface`, which is `mesh` cleaned, and of the reference's surface."""
        truth = self._on_surfaces(self._file_pairs(name, mesh), surface)
        if not len(truth.source):
            raise UnrelatedTruth(f"{mesh.name}: its truth shares no label with the reference {self._reference.name}")
        # Landmarks are too far apart to have neighbours.
        if self._reference_marks.kind != "landmarks" and not self._is_coherent(truth, surface):
            message = (
                f"{mesh.name}: its truth scatters neighbouring vertices over the reference {self._reference.name}, "
                "so it seems to be meant for another reference"
            )
            if self._mode != "identity":
                raise UnrelatedTruth(message)
            warn(message)
        return truth

    def find_mirrored(self, name: str, mesh: Mesh, surface: Surface) -> GroundTruth | None:
        """The same with left and right exchanged, from a `.sym.vts` file or a symmetric reference; None without."""
        marks = None if self._mode == "identity" else self._shapes.marks(name)
        if marks and (mirrored := marks.mirror()):
            truth = self._on_surfaces(mirrored.pairs_with(self._reference_marks), surface)
            return truth if self._is_coherent(truth, surface) else None
        if marks and self._other_side:
            truth = self._on_surfaces(marks.pairs_with(self._other_side), surface)
            return truth if self._is_coherent(truth, surface) else None
        if self._twins is None:
            return None
        truth = self._on_surfaces(self._file_pairs(name, mesh), surface)
        return GroundTruth(truth.source, self._twins[truth.target])

    @cached_property
    def _other_side(self) -> Marks | None:
        """The reference's mirrored marks, if it is the whole mesh of a folder of range maps: views have none."""
        if not (views := self._shapes.views) or not (marks := self._shapes.marks(views.reference)):
            return None
        is_reference = views.sources[views.reference].identity.geometry == self._reference.fingerprint
        return marks.mirror() if is_reference else None

    @cached_property
    def _twins(self) -> Ints | None:
        return mirror_vertices(self.reference_surface)

    def _on_surfaces(self, pairs: GroundTruth, surface: Surface) -> GroundTruth:
        return GroundTruth(surface.from_file[pairs.source], self.reference_surface.from_file[pairs.target])

    def _is_coherent(self, truth: GroundTruth, surface: Surface) -> bool:
        return (
            coherence(surface.vertices[truth.source], self.reference_surface.vertices[truth.target]) >= _LEAST_COHERENCE
        )

    def _file_pairs(self, name: str, mesh: Mesh) -> GroundTruth:
        reference, known = self._reference, self._reference_marks
        if (views := self._shapes.views) and name in views.source_of:
            return self._view_pairs(views, name, mesh)
        count = len(reference.vertices)
        identity = Marks.numbering(count).pairs_with(Marks.numbering(count))
        if self._mode == "identity":
            if len(mesh.vertices) != count:
                raise UnrelatedTruth(
                    f"{mesh.name}: has {len(mesh.vertices)} vertices and the reference {reference.name} has {count}, "
                    "so --truth identity cannot hold"
                )
            return identity
        marks = self._shapes.marks(name)
        if mesh.fingerprint == reference.fingerprint:
            return identity if marks is None else GroundTruth(marks.vertices, marks.vertices)
        if (marks is not None and marks.kind == "landmarks") != (known.kind == "landmarks"):
            raise UnrelatedTruth(f"{mesh.name}: only one of it and {reference.name} has landmarks")
        if marks is None:
            if self._shapes.has_truth_files:
                raise MeshcorrError(f"{mesh.name}: has no truth file, though other meshes of its data set do; add it")
            if not same_numbering(mesh, reference):
                advice = ", or pass --truth identity if vertex i is vertex i" if len(mesh.vertices) == count else ""
                raise UnrelatedTruth(
                    f"{mesh.name}: {numbering_fault(mesh, reference)} the reference {reference.name} and no truth "
                    f"file, so their correspondence is unknown; add truth files{advice}"
                )
            return identity
        if "vts" in (marks.kind, known.kind) and (marks.kind, len(marks.marks)) != (known.kind, len(known.marks)):
            raise UnrelatedTruth(
                f"{mesh.name}: its truth does not go with that of the reference {reference.name}; "
                "both need a .vts file, with equally many lines"
            )
        if known.kind == "numbering" and marks.marks.max() >= count:
            raise UnrelatedTruth(
                f"{mesh.name}: has label {marks.marks.max()}, but labels count from 0 and the reference "
                f"{reference.name} has {count} vertices"
            )
        return marks.pairs_with(known)

    def _view_pairs(self, views: ViewIndex, name: str, mesh: Mesh) -> GroundTruth:
        """A view's labels hold wherever the truth of its source does."""
        reference, known, marks = self._reference, self._reference_marks, self._shapes.marks(name)
        source, count = views.sources[views.source_of[name]].identity, len(reference.vertices)
        if marks is None:
            raise MeshcorrError(f"{mesh.name}: has lost its labels; run `meshcorr preprocess` again")
        if views.marks == "numbering":
            is_as_many = self._mode == "identity" and source.numbering.startswith(f"{count}-")
            if not is_as_many and not is_numbered_as(reference, source):
                raise UnrelatedTruth(
                    f"{mesh.name}: is a view of {source.name}, which has other triangles than the reference "
                    f"{reference.name} and had no truth file; add truth files and make the views again, or pass "
                    "--truth identity if vertex i is vertex i"
                )
            return marks.pairs_with(Marks.numbering(count))
        if self._mode == "identity":
            raise MeshcorrError(f"{mesh.name}: its labels came from truth files; leave out --truth identity")
        is_beyond = known.kind != "labels" and marks.marks.max() >= len(known.marks)
        if is_beyond or (views.marks == "vts") != (known.kind == "vts"):
            raise UnrelatedTruth(
                f"{mesh.name}: the truth of {source.name}, which it is a view of, does not go with that of the "
                f"reference {reference.name}"
            )
        return marks.pairs_with(known)
