"""Gathering maps and their truth for `eval`: shapes against a model's reference, or shapes against each other."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.errors import MatchRejected, warn
from meshcorr.core.model import Model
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
from meshcorr.matching.matcher import Matcher
from meshcorr.matching.prepared import PreparedMesh

_MESHES_KEPT = 128

Answer: TypeAlias = tuple[Ints, Floats | None]
"""A map between surfaces, and its confidence."""


class MapSource(NamedTuple):
    """One source of maps between pairs."""

    result: Result
    answers: Callable[[str], Callable[[str], Answer]]
    """Given a target's name, a function from a source's name to its map."""


class Scorer:
    """Gets each map as the user's command would, from a shuffled mesh, and measures it against its truth."""

    def __init__(self, shapes: ShapeCollection, protocol: Protocol, truth: str, progress: Progress) -> None:
        self._shapes, self._protocol, self._truth, self._progress = shapes, protocol, truth, progress
        self._mesh = cache(shapes.mesh)
        self._prepared = lru_cache(_MESHES_KEPT)(self._shuffled)
        self.surface = cache(lambda name: clean(self._mesh(name)))

    def is_part(self, name: str) -> bool:
        return self._mesh(name).scale is not None

    def score_labels(self, model: Model, matchers: Sequence[tuple[Result, Matcher]], names: list[str]) -> None:
        """Fill each result with the maps that `predict` would write."""
        reference = PreparedMesh(model.reference)
        finder = TruthFinder(self._shapes, model.reference, model.reference_marks, self._truth, reference.surface)
        cases, slots = [], []
        for name in tracked(names, f"Scoring {matchers[0][0].model}", self._progress):
            case = self._case_maker(finder, name)
            for result, matcher in matchers:
                cases.append(case(self._matched(matcher, name, reference, reference.surface.from_file, as_labels=True)))
                slots.append((result, name))
        measured = self._protocol.measure(reference.surface, cases, self._shapes.stored_distances(model.reference))
        for (result, name), one in zip(slots, measured, strict=True):
            result.maps[name] = one

    def matcher_maps(self, result: Result, matcher: Matcher) -> MapSource:
        """The maps that `match` would write."""

        def answers(target: str) -> Callable[[str], Answer]:
            onto, order = self._prepared(target)
            return lambda source: self._matched(matcher, source, onto, self.surface(target).from_file[order])

        return MapSource(result, answers)

    def _matched(
        self, matcher: Matcher, name: str, target: PreparedMesh, on_surface: Ints, as_labels: bool = False
    ) -> Answer:
        """`on_surface` is what each vertex of the target's file is scored as. A refused pair has no vertex matched."""
        (source, order), surface = self._prepared(name), self.surface(name)
        try:
            found = matcher.match(source, target)
        except MatchRejected as error:
            warn(f"scored as unmatched: {error}")
            return np.full(len(surface.vertices), UNMATCHED), np.zeros(len(surface.vertices))
        point_map = found.labels(source.mesh) if as_labels else found.point_map(source.mesh)
        rows = np.argsort(order)[surface.to_file]
        matches, confidence = point_map.vertices[rows], point_map.confidence
        labels = np.where(matches == UNMATCHED, UNMATCHED, on_surface[matches])
        return labels, None if confidence is None else confidence[rows]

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

    def _shuffled(self, name: str) -> tuple[PreparedMesh, Ints]:
        """The shape with its vertices, faces and corners shuffled, and the old number of each vertex.

        Where the truth is the identity, any tie broken by number would otherwise look like skill.
        """
        mesh, random = self._mesh(name), np.random.default_rng(zlib.crc32(name.encode(errors="replace")))
        order = random.permutation(len(mesh.vertices))
        turns = (random.integers(3, size=(len(mesh.faces), 1)) + np.arange(3)) % 3
        faces = random.permutation(np.take_along_axis(mesh.faces, turns, axis=1))
        bare = replace(mesh, faces=faces, corner_uvs=None, face_materials=None, face_objects=None)
        return PreparedMesh(bare.renumbered(order)), order
