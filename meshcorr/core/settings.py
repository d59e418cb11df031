"""The choices behind a preprocessed shape and a trained model. Lengths are in units of the square root of area."""

from dataclasses import dataclass
from numbers import Integral

from meshcorr.core.errors import MeshcorrError

DIFFUSION_SIZES = {"diffusion": (96, 4, 128), "diffusion-large": (160, 8, 128), "diffusion-compact": (160, 8, 96)}
"""Channels, blocks, and the channels of the embedding."""
ARCHITECTURES = (*DIFFUSION_SIZES, "monet", "gcnn", "acnn", "gcn", "dcnn", "chebnet", "depth-cnn", "voxel-cnn")
SHIPPED_MODEL = "human"
"""The one that is meant when a model is needed and none is named."""
AUTOMATIC_MODELS = [SHIPPED_MODEL, "quadruped", "character", "head", "hand"]
"""What `--method auto` chooses among, before it does without a model. Each is a file in `meshcorr/data`."""
METHODS = ("auto", "model", "spectral")
MIRRORS = ("no", "yes", "auto")
FILTERS = ("pmf", "bayes")
REFINEMENTS = ("auto", "fit", *FILTERS, "none")
DEVICES = ("auto", "cpu", "cuda")
NORMALIZATIONS = ("diameter", "area")
DISTANCES = ("geodesic", "dijkstra")
TRUTHS = ("auto", "identity")
HEAT_DESCRIPTOR_SIZE = 30
DEFAULT_STEPS = dict.fromkeys(ARCHITECTURES, 4000) | dict.fromkeys(DIFFUSION_SIZES, 15_000)
SHORT_STEPS = 2500
"""For fine-tuning, and for the few shapes of a folder that labels itself."""
MAP_FORMATS = ("txt", "npy", "mat", "h5")
MESH_FORMATS = ("ply", "obj", "off", "glb")


@dataclass(frozen=True)
class ShapeSettings:
    """How a mesh is made ready for a network. A model keeps those that it was trained with."""

    shot_radius: float = 0.05
    shot_bins: int = 16
    patch_size: int = 24
    """Vertices in a patch, its centre included."""
    patch_radius: float | None = None
    """None gives each patch the radius that holds `patch_size` vertices."""
    eigenvectors: int = 0
    """Above 0, the shape gets that many eigenvectors, and heat descriptors in place of SHOT."""

    def __post_init__(self) -> None:
        if not all(isinstance(count, Integral) for count in (self.shot_bins, self.patch_size, self.eigenvectors)):
            raise MeshcorrError(
                "the numbers of SHOT's bins, of a patch's vertices and of eigenvectors must be integers"
            )
        if not 0 < self.shot_radius <= 1 or not 2 <= self.shot_bins <= 64:
            raise MeshcorrError("SHOT needs a radius above 0 and at most 1, and 2 to 64 bins")
        if not 4 <= self.patch_size <= 512 or not (self.patch_radius is None or 0 < self.patch_radius <= 1):
            raise MeshcorrError("a patch needs 4 to 512 vertices, and a radius above 0 and at most 1")
        if not 0 <= self.eigenvectors <= 1024:
            raise MeshcorrError("a shape takes at most 1024 eigenvectors")

    @property
    def descriptor_size(self) -> int:
        return HEAT_DESCRIPTOR_SIZE if self.eigenvectors else 32 * (self.shot_bins + 1)


def diffusion_settings(coarseness: float = 1.0) -> ShapeSettings:
    """Patches of one radius cover the same part of a shape on every triangulation; a coarse reference widens them."""
    return ShapeSettings(patch_size=20, patch_radius=min(0.035 * coarseness, 1), eigenvectors=128)
