"""From a kind's description to its template and its random, labelled figures."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.mesh import Mesh
from meshcorr.core.surface import TUNED_VERTEX_COUNT, Surface
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.remeshing import decimate, remesh
from meshcorr.geometry.topology import neighbor_means
from meshcorr.synthesize.fields import waves
from meshcorr.synthesize.figures.bones import Skeleton
from meshcorr.synthesize.figures.dice import Dice
from meshcorr.synthesize.figures.labelling import Template, bone_shares
from meshcorr.synthesize.figures.posing import Pose, posed
from meshcorr.synthesize.figures.solid import Solid

_VERTICES = 6000
_LOW_POLY_VERTICES = (300, 1800)
_SKINNING_RINGS = (4, 16)
_RELIEF = ((0.35, 0.08), (0.14, 0.07), (0.06, 0.07))
"""Wavelengths in square roots of the area, and the greatest height of each as a share of the limb's radius."""
_ROUGHNESS = 0.0025
_LIVELINESS = {0.0: 0.12, 0.4: 0.25, 1.0: 0.43, 1.6: 0.2}
"""Factors of the bones' swings, and how often each is drawn."""


@dataclass(frozen=True)
class FigureKind:
    build: Callable[[Dice], Skeleton]
    """Bones at rest, with the limbs apart."""
    pose: Callable[[Dice, Skeleton], Pose]
    """A stance, to which each bone's own swing is added."""
    cell: float = 0.008
    """Of the grid that finds the surface, in square roots of the area. Narrower gaps close."""
    low_poly: float = 0.25
    """The share of figures with large flat facets."""
    rough: float = 0.25
    """The share with a surface like fur, folds or a poor scan."""


class _Build(NamedTuple):
    skeleton: Skeleton
    surface: Surface
    labels: Ints
    """(V,)"""
    weights: Floats
    """(V, B)"""
    radii: Floats
    """(V,) of the limb at each vertex, in the units of `surface`."""


class FigureSampler:
    """Makes closed surfaces. Figures come in runs that share a build, which costs far more than a pose."""

    run = 2

    def __init__(self, kind: FigureKind) -> None:
        self._kind, self._latest = kind, dict[tuple[int, int], _Build]()

    @property
    def reference(self) -> Mesh:
        return Mesh(self._template.vertices, self._template.faces, "reference")

    def sample(self, seed: int, number: int) -> tuple[Mesh, Ints]:
        """Figure `number` of the series `seed`, whichever others are made, and its (V,) vertices on the reference."""
        if (key := (seed, number // self.run)) not in self._latest:
            self._latest = {key: self._build(np.random.default_rng([*key, 0]))}
        build, random = self._latest[key], np.random.default_rng([seed, number, 1])
        bones, surface = list(build.skeleton), build.surface
        vertices = surface.in_file(surface.vertices + surface.normals * self._relief(build, random)[:, None])
        liveliness = random.choice(list(_LIVELINESS), p=list(_LIVELINESS.values()))
        wobble = liveliness * random.normal(size=(len(bones), 3)).clip(-2, 2)
        vertices = posed(vertices, build.weights, bones, self._kind.pose(Dice(random), build.skeleton), wobble)
        return Mesh(vertices, surface.faces, f"figure {number}"), build.labels

    @cached_property
    def _template(self) -> Template:
        solid, scale = Solid.resolved(list(self._kind.build(Dice(None))), 0.6 * self._kind.cell)
        surface = clean(Mesh(*solid.surface()))
        vertices, faces, _ = remesh(surface, TUNED_VERTEX_COUNT, np.random.default_rng(0))
        return Template(solid, surface.in_file(vertices), faces, scale)

    def _build(self, random: np.random.Generator) -> _Build:
        dice = Dice(random)
        skeleton = self._kind.build(dice)
        solid, _ = Solid.resolved(list(skeleton), self._kind.cell)
        surface = clean(Mesh(*solid.surface()))
        if dice.chance(self._kind.low_poly):
            surface = _retriangulated(surface, *decimate(surface, int(dice.size(*_LOW_POLY_VERTICES)), random)[:2])
        surface = _retriangulated(surface, *remesh(surface, _VERTICES, random)[:2])
        places = solid.places(surface.in_file(surface.vertices))
        shares = bone_shares(solid.bones, places.distances / surface.scale)
        labels = self._template.labels(solid, places, shares, surface.faces)
        average = neighbor_means(surface.faces)
        smooth = np.column_stack([shares, (shares * places.radii).sum(axis=1) / surface.scale])
        for _ in range(random.integers(*_SKINNING_RINGS)):
            smooth = average @ smooth
        return _Build(skeleton, surface, labels, smooth[:, :-1], smooth[:, -1])

    def _relief(self, build: _Build, random: np.random.Generator) -> Floats:
        """(V,) heights that stand for muscle and fat, alike on both sides, and at times a roughness that is not."""
        surface, strength = build.surface, random.uniform(0, 1.3)
        folded = surface.in_file(surface.vertices) / surface.scale
        folded[:, 0] = np.abs(folded[:, 0])
        heights = np.zeros(len(folded))
        for wavelength, most in _RELIEF:
            size = strength * random.uniform(0, most) * np.minimum(build.radii, wavelength / 2)
            heights += size * waves(folded, wavelength, 1, random)[:, 0]
        if random.random() < self._kind.rough:
            patches = (1 + np.tanh(2 * waves(folded, 0.7, 1, random)[:, 0] + random.normal())) / 2
            size = patches * np.minimum(0.12 * build.radii, random.uniform(0, _ROUGHNESS))
            heights += size * waves(surface.vertices * random.uniform(0.4, 1.6, 3), 0.04, 1, random)[:, 0]
        return heights


def _retriangulated(surface: Surface, vertices: Floats, faces: Ints) -> Surface:
    return clean(Mesh(surface.in_file(vertices), faces))
