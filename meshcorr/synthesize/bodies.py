"""Seeded adult bodies of many builds and poses, in exact correspondence."""

from dataclasses import replace

import numpy as np

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Material, Mesh, Texture
from meshcorr.synthesize.atlas import bake, unwrap
from meshcorr.synthesize.body_model import BodyModel
from meshcorr.synthesize.builds import NEUTRAL_BUILD, Build, sample_build
from meshcorr.synthesize.collisions import parts_collide
from meshcorr.synthesize.creases import soften_creases
from meshcorr.synthesize.outfit import paint_outfit
from meshcorr.synthesize.poses import STANCES, Pose, sample_pose
from meshcorr.synthesize.skin import make_skin

POSES_PER_BUILD = 40
BUILDS_PER_BODY = 10


class BodySampler:
    """Makes closed genus-0 bodies with the same faces: metres, Y up, facing +Z, standing on Y = 0."""

    def __init__(self, vertex_count: int = 6890) -> None:
        self._model = BodyModel()
        self._skin = make_skin(self._model, vertex_count)

    def body(self, build: Build, pose: Pose, name: str = "body") -> Mesh:
        return Mesh(self._skin.stencil @ self._model.shape(build, pose)[0], self._skin.faces, name)

    def reference(self) -> Mesh:
        """The neutral build in the A-pose."""
        return self.body(NEUTRAL_BUILD, Pose(), "reference")

    def sample(self, seed: int, number: int) -> Mesh:
        """Body `number` of the series `seed`, whichever others are made. It nowhere passes through itself."""
        rng = np.random.default_rng([seed, number])
        # Stances take turns, so that a short series has them all and rejection does not thin out the hard ones.
        stance = STANCES[number % len(STANCES)]
        for _ in range(BUILDS_PER_BODY):
            # Heavy builds collide more often. Redrawing only the pose keeps them from growing rare.
            build = sample_build(rng)
            for _ in range(POSES_PER_BUILD):
                body = self.body(build, sample_pose(rng, stance), f"body {number}")
                if parts_collide(body.vertices, body.faces):
                    continue
                softened = soften_creases(body.vertices, body.faces)
                if softened is not None:
                    return replace(body, vertices=softened)
        raise MeshcorrError(f"body {number} of seed {seed}: every pose tried passes through itself; try another seed")

    def textured_reference(self, texture_size: int = 1024) -> Mesh:
        """`reference` with UVs and painted clothes."""
        mesh = self.reference()
        joints = self._model.shape(NEUTRAL_BUILD, Pose())[1]
        corner_uvs = unwrap(mesh.vertices, mesh.faces, texture_size)
        png = bake(mesh.vertices[mesh.faces], corner_uvs, lambda points: paint_outfit(points, joints), texture_size)
        return replace(
            mesh,
            corner_uvs=corner_uvs,
            materials=(Material("outfit", textures={"base_color": Texture("reference.png", png)}),),
            face_materials=np.zeros(len(mesh.faces), np.int64),
        )
