"""The choices behind a preprocessed shape and a trained model. Lengths are in units of the square root of area."""

from dataclasses import dataclass

from meshcorr.core.errors import MeshcorrError

ARCHITECTURES = ("monet", "gcnn", "acnn")
REFINEMENTS = ("pmf", "bayes")
DEVICES = ("auto", "cpu", "cuda")
TRUTHS = ("auto", "identity")
DEFAULT_STEPS = 4000
MAP_FORMATS = ("txt", "npy", "mat", "h5")


@dataclass(frozen=True)
class ShapeSettings:
    shot_radius: float = 0.05
    shot_bins: int = 16
    patch_size: int = 24
    """Vertices in a patch, its centre included."""
    patch_radius: float | None = None
    """None gives each patch the radius that holds `patch_size` vertices."""

    def __post_init__(self) -> None:
        if not 0 < self.shot_radius <= 1 or not 2 <= self.shot_bins <= 64:
            raise MeshcorrError("SHOT needs a radius above 0 and at most 1, and 2 to 64 bins")
        if not 4 <= self.patch_size <= 512 or not (self.patch_radius is None or 0 < self.patch_radius <= 1):
            raise MeshcorrError("a patch needs 4 to 512 vertices, and a radius above 0 and at most 1")

    @property
    def descriptor_size(self) -> int:
        return 32 * (self.shot_bins + 1)
