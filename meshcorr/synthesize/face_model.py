"""ICT-FaceKit (USC Institute for Creative Technologies, MIT), and anny's shoulders to set its heads on.

Lengths are in centimetres from the middle of the head, with Y up and the face towards +Z.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from meshcorr.core.arrays import Floats
from meshcorr.core.errors import MeshcorrError
from meshcorr.formats.meshes import read_mesh
from meshcorr.synthesize.builds import sample_build
from meshcorr.synthesize.kinds import ICT_HELP
from meshcorr.synthesize.poses import Arm, Pose
from meshcorr.synthesize.solids import Piece, ramp

_SKIN, _SOCKETS, _GUMS, _VERTICES = 11_248, 14_062, 17_039, 26_719  # where these end among ICT's vertices
_IDENTITIES = 60
_SIDED = """browDown browInnerUp browOuterUp cheekPuff cheekSquint eyeBlink eyeSquint eyeWide mouthSmile mouthFrown
    mouthStretch mouthUpperUp mouthLowerDown mouthPress noseSneer"""
_CENTRAL = "jawOpen jawForward jawLeft jawRight mouthFunnel mouthPucker mouthLeft mouthRight mouthRollLower"
EXPRESSIONS = (*(f"{name}_{side}" for name in _SIDED.split() for side in "LR"), *_CENTRAL.split())
_FILES = (
    "generic_neutral_mesh.obj",
    *(f"identity{number:03}.obj" for number in range(_IDENTITIES)),
    *(f"{name}.obj" for name in EXPRESSIONS),
)
_TORSOS = 16
_NECK = (0, -11.5, 0.2)
_LOWEST = -75.0


@dataclass(frozen=True, eq=False)
class FaceModel:
    """A head that is open below the neck. Its vertices are the skin, then the hollows of mouth and eyes, then gums."""

    neutral: Piece
    identities: Floats
    """(I, V, 3) moves, of one standard deviation each."""
    expressions: Floats
    """(E, V, 3) moves, in the order of EXPRESSIONS."""
    skin_end: int
    hollows_end: int


def ict_faces(folder: Path) -> FaceModel:
    """From the folder FaceXModel of ICT-FaceKit, or the folder that holds it."""
    folder = folder / "FaceXModel" if (folder / "FaceXModel").is_dir() else folder

    def read(name: str) -> Piece:
        if not (path := folder / name).is_file():
            raise MeshcorrError(f"{folder}: has no {name}. {ICT_HELP}")
        if len((mesh := read_mesh(path)).vertices) != _VERTICES:
            raise MeshcorrError(f"{path}: has {len(mesh.vertices)} vertices; expected {_VERTICES}. {ICT_HELP}")
        return Piece(mesh.vertices, mesh.faces)

    neutral, faces = read(_FILES[0])
    moves = np.array([read(name).vertices[:_GUMS] - neutral[:_GUMS] for name in _FILES[1:]], np.float32)
    piece = Piece(neutral[:_GUMS], faces[faces.max(axis=1) < _GUMS])
    return FaceModel(piece, moves[:_IDENTITIES], moves[_IDENTITIES:], _SKIN, _SOCKETS)


def anny_torsos() -> list[Piece]:
    """Headless and with the arms down. Each is closed but for its lower end."""
    from meshcorr.synthesize.body_model import BodyModel  # loads torch

    model, rng, torsos = BodyModel(), np.random.default_rng(0), []
    for _ in range(_TORSOS):
        arm = Arm(elevation=rng.uniform(8, 30), shrug=rng.uniform(-5, 15), hunch=rng.uniform(-10, 15))
        vertices, joints = model.shape(sample_build(rng), Pose(arms=(arm, arm)))
        vertices = (vertices - joints["neck01"]) * 170 / vertices[:, 1].max()
        vertices *= 1 - ramp(model.influence("head", "eye", "neck02", "neck03"), 0, 0.8)[:, None]
        body = Piece(vertices + _NECK, model.faces)
        torsos.append(body.where(body.vertices[:, 1] > _LOWEST)[0])
    return torsos
