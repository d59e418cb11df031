"""Seeded adult bodies of many builds and poses, in exact correspondence."""

from dataclasses import replace

import numpy as np

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Material, Mesh, Texture
from meshcorr.synthesize.atlas import bake
from meshcorr.synthesize.body_model import BodyModel
from meshcorr.synthesize.builds import NEUTRAL_BUILD, Build, sample_build
from meshcorr.synthesize.collisions import deepest_overlap
from meshcorr.synthesize.coverings import Coverings
from meshcorr.synthesize.creases import soften_creases
from meshcorr.synthesize.outfit import paint_outfit
from meshcorr.synthesize.poses import Pose, between
from meshcorr.synthesize.skin import make_skin
from meshcorr.synthesize.stances import STANCES, sample_pose

DEEPEST_OVERLAP = 0.04
"""Metres that parts may sink into each other, as flesh would be pressed aside."""
_POSES_PER_BUILD = 12
_BUILDS_PER_BODY = 20
_TOUCHING = 0.7
_HALVINGS = 3


class BodySampler:
    """Makes closed genus-0 bodies with the same faces: metres, Y up, facing +Z, standing on Y = 0."""

    def __init__(self, reference: Mesh) -> None:
        """`reference` is the neutral build in the A-pose, with UVs. It gives the bodies their vertices."""
        self._reference, self._model = reference, BodyModel()
        self._skin = make_skin(self._model, reference)
        self._coverings = Coverings(self._model, self._skin)

    def body(self, build: Build, pose: Pose, name: str = "body") -> Mesh:
        return Mesh(self._skin.stencil @ self._model.shape(build, pose)[0], self._skin.faces, name)

    def sample(self, seed: int, number: int) -> Mesh:
        """Body `number` of the series `seed`, whichever others are made."""
        rng = np.random.default_rng([seed, number])
        # Stances take turns, so that a short series has them all and rejection does not thin out the hard ones.
        stance = STANCES[number % len(STANCES)]
        for _ in range(_BUILDS_PER_BODY):
            # Heavy builds collide more often. Redrawing only the pose keeps them from growing rare.
            build = sample_build(rng)
            if pose := self._possible_pose(build, stance, rng):
                break
        else:
            raise MeshcorrError(f"body {number} of seed {seed}: every pose passes through itself; try another seed")
        linear, bulging = (self._model.shape(build, pose, keep_volume=keep)[0] for keep in (False, True))
        vertices = self._skin.stencil @ (linear + rng.random() * (bulging - linear))
        vertices = soften_creases(self._coverings.cover(vertices, rng), self._skin.faces)
        return Mesh(vertices, self._skin.faces, f"body {number}")

    def _possible_pose(self, build: Build, stance: str, rng: np.random.Generator) -> Pose | None:
        def is_possible(pose: Pose) -> bool:
            return deepest_overlap(self.body(build, pose).vertices, self._skin.faces) < DEEPEST_OVERLAP

        blocked = None
        for _ in range(_POSES_PER_BUILD):
            if is_possible(pose := sample_pose(rng, stance)):
                break
            blocked = pose
        else:
            return None
        # People often touch themselves, and random angles seldom do: go towards a blocked pose until it stops.
        for _ in range(_HALVINGS if blocked and rng.random() < _TOUCHING else 0):
            middle = between(pose, blocked, 0.5)
            pose, blocked = (middle, blocked) if is_possible(middle) else (pose, middle)
        return pose

    def textured_reference(self, texture_size: int = 1024) -> Mesh:
        """The reference in painted clothes."""
        mesh, joints = self._reference, self._model.shape(NEUTRAL_BUILD, Pose())[1]
        assert mesh.corner_uvs is not None
        png = bake(mesh.vertices[mesh.faces], mesh.corner_uvs, lambda at: paint_outfit(at, joints), texture_size)
        return replace(
            mesh,
            materials=(Material("outfit", textures={"base_color": Texture("reference.png", png)}),),
            face_materials=np.zeros(len(mesh.faces), np.int64),
        )
