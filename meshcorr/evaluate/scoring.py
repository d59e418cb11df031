"""Gathering maps and their truth for `eval`: shapes against a model's reference, or shapes against each other."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.errors import MatchRejected, warn
from meshcorr.core.maps import TemplateMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.points import UNMATCHED
from meshcorr.core.progress import Progress, tracked
from meshcorr.core.truth import Marks
from meshcorr.datasets.collection import ShapeCollection
from meshcorr.datasets.truth import TruthFinder, UnrelatedTruth
from meshcorr.evaluate.protocol import Case, Protocol
from meshcorr.evaluate.results import Measured, Result
from meshcorr.formats.maps.files import read_map
from meshcorr.formats.maps.pair_lists import Pair
from meshcorr.geometry.cleaning import clean
from meshcorr.matching.correspondence import PreparedMesh
from meshcorr.matching.matcher import Matcher
from meshcorr.matching.methods.model import Labeling
from meshcorr.refine.composition import InverseMap

_SPECIMENS_KEPT = 64

Answer: TypeAlias = tuple[Ints, Floats | None]
"""A map between surfaces, and its confidence."""


class MapSource(NamedTuple):
    """One source of maps between pairs."""

    result: Result
    answers: Callable[[str], Callable[[str], Answer]]
    """Given a target's name, a function from a source's name to its map."""


class Scorer:
    def __init__(self, shapes: ShapeCollection, protocol: Protocol, truth: str, progress: Progress) -> None:
        self._shapes, self._protocol, self._truth, self._progress = shapes, protocol, truth, progress
        self._mesh = cache(shapes.mesh)
        self.surface = cache(lambda name: clean(self._mesh(name)))

    def is_part(self, name: str) -> bool:
        return self._mesh(name).scale is not None

    def score_labels(self, labeling: Labeling, title: str, refinements: list[str], names: list[str]) -> list[Result]:
        model, reference = labeling.model, labeling.own_reference
        finder = TruthFinder(self._shapes, model.reference, model.reference_marks, self._truth, reference)
        cases, slots = [], []
        results = [Result(title, refinement, {}) for refinement in refinements]
        for name in tracked(names, f"Scoring {title}", self._progress):
            case = self._case_maker(finder, name)
            for result, placed in zip(results, self._place(labeling, name, refinements).values(), strict=True):
                cases.append(case((labeling.labels(placed), placed.confidence)))
                slots.append((result, name))
        measured = self._protocol.measure(reference, cases, self._shapes.stored_distances(model.reference))
        for (result, name), one in zip(slots, measured, strict=True):
            result.maps[name] = one
        return results

    def model_maps(self, labeling: Labeling, title: str, refinements: list[str], names: list[str]) -> list[MapSource]:
        names_in_turn = tracked(names, f"Labelling with {title}", self._progress)
        placements = {name: self._place(labeling, name, refinements) for name in names_in_turn}

        def map_source(refinement: str) -> MapSource:
            def answers(target: str) -> Callable[[str], Answer]:
                surface = self.surface(target)
                inverse = InverseMap(placements[target][refinement], labeling.reference.surface)

                def answer(source: str) -> Answer:
                    points, confidence = inverse.compose(placements[source][refinement])
                    return points.nearest_vertices(surface.faces, surface.vertices), confidence

                return answer

            return MapSource(Result(title, refinement, {}), answers)

        return list(map(map_source, refinements))

    def matcher_maps(self, matcher: Matcher, title: str) -> MapSource:
        """The maps that `match` would write. A pair that it refuses has no vertex matched."""

        @lru_cache(_SPECIMENS_KEPT)
        def prepared(name: str) -> tuple[PreparedMesh, Ints]:
            mesh, order = self._shuffled(name)
            return PreparedMesh(mesh), order

        def answer(target: str, source: str) -> Answer:
            (onto, target_order), (specimen, order), surface = prepared(target), prepared(source), self.surface(source)
            try:
                found = matcher.match(specimen, onto).point_map(specimen.mesh)
            except MatchRejected as error:
                warn(f"scored as unmatched: {error}")
                return np.full(len(surface.vertices), UNMATCHED), np.zeros(len(surface.vertices))
            rows = np.argsort(order)[surface.to_file]
            matches = found.vertices[rows]
            labels = np.where(matches == UNMATCHED, UNMATCHED, self.surface(target).from_file[target_order[matches]])
            return labels, None if found.confidence is None else found.confidence[rows]

        return MapSource(Result(title, "fit", {}), lambda target: partial(answer, target))

    def file_maps(self, title: str, files: dict[Pair, Path], index_base: int | None) -> MapSource:
        def answers(target: str) -> Callable[[str], Answer]:
            def answer(source: str) -> Answer:
                point_map = read_map(files[source, target], self._mesh(source), self._mesh(target), index_base)
                surface = self.surface(source)
                confidence = None if point_map.confidence is None else point_map.confidence[surface.to_file]
                return point_map.labels(surface, self.surface(target)), confidence

            return answer

        return MapSource(Result(title, "given", {}), answers)

    def related_pairs(self, pairs: Sequence[Pair]) -> list[Pair]:
        """Those that have a truth, which in a set of several classes are the pairs within a class."""
        finder = cache(self._finder_onto)
        related, errors = [], []
        for source, target in pairs:
            try:
                finder(target).find(source, self._mesh(source), self.surface(source))
                related.append((source, target))
            except UnrelatedTruth as error:
                errors.append(error)
        if errors and all(source == target for source, target in related):
            raise errors[0]
        if errors:
            warn(f"{len(errors)} pairs have no truth and are left out, as here: {errors[0]}")
        return related

    def score_pairs(self, map_sources: Sequence[MapSource], pairs: Sequence[Pair]) -> list[Result]:
        measured: dict[tuple[int, str, str], Measured] = {}
        for target in tracked(list(dict.fromkeys(target for _, target in pairs)), "Scoring pairs", self._progress):
            finder, answers = self._finder_onto(target), [map_source.answers(target) for map_source in map_sources]
            makers = {source: self._case_maker(finder, source) for source, other in pairs if other == target}
            cases = {
                (position, source, target): case(answer(source))
                for source, case in makers.items()
                for position, answer in enumerate(answers)
            }
            stored = self._shapes.stored_distances(self._mesh(target))
            measured |= zip(
                cases, self._protocol.measure(self.surface(target), list(cases.values()), stored), strict=True
            )
        for position, map_source in enumerate(map_sources):
            map_source.result.maps.update({f"{pair[0]}_to_{pair[1]}": measured[position, *pair] for pair in pairs})
        return [map_source.result for map_source in map_sources]

    def _finder_onto(self, target: str) -> TruthFinder:
        mesh = self._mesh(target)
        marks = self._shapes.marks(target) or Marks.numbering(len(mesh.vertices))
        return TruthFinder(self._shapes, mesh, marks, self._truth, self.surface(target))

    def _case_maker(self, finder: TruthFinder, name: str) -> Callable[[Answer], Case]:
        mesh, surface = self._mesh(name), self.surface(name)
        truths = finder.find(name, mesh, surface), finder.find_mirrored(name, mesh, surface)
        return lambda answer: Case(surface, *answer, *truths)

    def _place(self, labeling: Labeling, name: str, refinements: list[str]) -> dict[str, TemplateMap]:
        surface, (mesh, order) = self.surface(name), self._shuffled(name)

        def unshuffled(placed: TemplateMap) -> TemplateMap:
            rows = placed.surface.from_file[np.argsort(order)[surface.to_file]]
            return TemplateMap(surface, placed.points.at(rows), placed.confidence[rows])

        return {key: unshuffled(placed) for key, placed in labeling.label(mesh, refinements).items()}

    def _shuffled(self, name: str) -> tuple[Mesh, Ints]:
        """The shape with its vertices, faces and corners shuffled, and the old number of each vertex.

        Where the truth is the identity, any tie broken by number would otherwise look like skill.
        """
        mesh, random = self._mesh(name), np.random.default_rng(zlib.crc32(name.encode(errors="replace")))
        order = random.permutation(len(mesh.vertices))
        turns = (random.integers(3, size=(len(mesh.faces), 1)) + np.arange(3)) % 3
        faces = random.permutation(np.take_along_axis(mesh.faces, turns, axis=1))
        return replace(mesh, faces=faces, corner_uvs=None, face_materials=None).renumbered(order), order
