"""What lies between a body model and a scan of a person: soft tissue, clothes, hair, and blunt hands and faces.

Lengths are in metres.
"""

import numpy as np
from trimesh import Trimesh

from meshcorr.core.arrays import Floats
from meshcorr.geometry.topology import neighbor_means
from meshcorr.synthesize.body_model import BodyModel
from meshcorr.synthesize.builds import NEUTRAL_BUILD
from meshcorr.synthesize.fields import waves
from meshcorr.synthesize.poses import Pose
from meshcorr.synthesize.skin import Skin

_CLOTHED, _HAIRY, _SHOD, _MITTENED, _BLANK_FACED = 0.3, 0.45, 0.2, 0.4, 0.4


class Coverings:
    """Regions are (V, 1) weights from 0 to 1, laid out on the neutral body so that they do not depend on the pose."""

    def __init__(self, model: BodyModel, skin: Skin) -> None:
        vertices, joints = model.shape(NEUTRAL_BUILD, Pose())
        self._rest, self._faces, self._mean = skin.stencil @ vertices, skin.faces, neighbor_means(skin.faces)
        self._hands, self._feet, self._head, self._arms = (
            (skin.stencil @ model.influence(*bones))[:, None]
            for bones in (
                ("wrist", "metacarpal", "finger"),
                ("foot", "toe"),
                ("head", "eye"),
                ("upperarm", "lowerarm"),
            )
        )
        self._from_eyes = self._rest - joints["eye.L"] * (0, 1, 1)
        self._waist, self._neck = joints["spine04"][1], joints["neck01"][1]

    def cover(self, vertices: Floats, rng: np.random.Generator) -> Floats:
        """(V, 3) a posed body with random coverings."""
        soft = (1 - self._hands - self._feet - self._head).clip(0, 1)
        vertices = self._smoothed(vertices, soft, int(rng.integers(0, 25)))
        lumps = 0.004 * self._bumps(0.35, rng) + 0.0015 * self._bumps(0.12, rng)
        heights = rng.triangular(0, 0, 1.3) * (0.3 + 0.7 * soft) * lumps
        if rng.random() < _CLOTHED:
            for garment in (self._shirt(rng) * soft, self._trousers(rng) * soft):
                vertices = self._smoothed(vertices, garment, int(rng.integers(0, 60)))
                folds = 0.35 * self._bumps(0.4, rng) + rng.uniform(0, 0.3) * self._bumps(0.08, rng)
                heights += garment * rng.uniform(0.003, 0.02) * (1 + folds).clip(0)
        if rng.random() < _HAIRY:
            hair = self._hair(rng)
            vertices = self._smoothed(vertices, hair, 60, shrink=rng.uniform(0, 0.3))
            heights += hair * rng.triangular(0, 0.005, 0.03) * np.exp(0.45 * self._bumps(0.25, rng))
        if rng.random() < _SHOD:
            vertices = self._smoothed(vertices, self._feet, 40)
            heights += self._feet * rng.uniform(0.003, 0.014)
        if rng.random() < _BLANK_FACED:
            vertices = self._smoothed(vertices, self._head, int(rng.integers(10, 60)), shrink=0.15)
        if rng.random() < _MITTENED:
            # Swollen fingers run into each other, and smoothing wears their tips down.
            vertices = self._smoothed(vertices, self._hands, int(rng.integers(5, 30)), shrink=rng.uniform(0.05, 0.5))
            heights += self._hands * rng.uniform(0.001, 0.006)
        normals = Trimesh(vertices, self._faces, process=False).vertex_normals
        for _ in range(4):  # or the walls of a crease would swell through each other
            normals = self._mean @ normals
        return vertices + heights * normals

    def _shirt(self, rng: np.random.Generator) -> Floats:
        across, height = np.abs(self._rest[:, :1]), self._rest[:, 1:2]
        hem = np.maximum(_step(height - self._waist + rng.uniform(0, 0.15)), self._arms)
        return hem * _step(self._neck - height) * _step(rng.uniform(0.15, 0.6) - across)

    def _trousers(self, rng: np.random.Generator) -> Floats:
        height = self._rest[:, 1:2]
        return _step(self._waist - height) * _step(height - rng.uniform(-0.2, 0.7)) * (1 - self._arms)

    def _hair(self, rng: np.random.Generator) -> Floats:
        """Above a line that falls from the brow to the nape, and sometimes a beard."""
        height, depth = self._from_eyes[:, 1:2], self._from_eyes[:, 2:]
        hair = _step(height - rng.uniform(0.04, 0.07) - rng.uniform(0.6, 1.4) * depth, 0.04)
        beard = _step(-0.065 - height) * _step(depth + 0.07) * (rng.random() < 0.15)
        return self._head * np.maximum(hair, beard)

    def _bumps(self, wavelength: float, rng: np.random.Generator) -> Floats:
        return waves(self._rest, wavelength, 1, rng)

    def _smoothed(self, vertices: Floats, region: Floats, rounds: int, shrink: float = 0.0) -> Floats:
        """Taubin's smoothing, which keeps the volume unless `shrink` is above 0."""
        for _ in range(rounds):
            for step in (0.6, -0.6 * (1 - shrink)):
                vertices = vertices + step * region * (self._mean @ vertices - vertices)
        return vertices


def _step(distances: Floats, width: float = 0.025) -> Floats:
    return (0.5 + distances / width).clip(0, 1)
