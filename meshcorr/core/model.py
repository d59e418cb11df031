"""A trained labeler with everything needed to use it, and to go on training it."""

from dataclasses import dataclass, field

from meshcorr.core.arrays import Floats
from meshcorr.core.maps import MeshIdentity
from meshcorr.core.mesh import Mesh
from meshcorr.core.settings import ShapeSettings
from meshcorr.core.truth import Marks


@dataclass(frozen=True)
class Budget:
    """How long to train. Exactly one of the two is set."""

    steps: int | None = None
    seconds: float | None = None

    def share_spent(self, steps: int, seconds: float) -> float:
        return min(1.0, steps / self.steps if self.steps else seconds / (self.seconds or 0))


@dataclass(frozen=True)
class Validation:
    step: int
    seconds: float
    loss: float
    """Running mean on the training shapes."""
    accuracy: float | None
    """Share of exactly right vertices on the validation shapes; None if there are none."""
    error: float | None = None
    """Their mean geodesic error, as a share of the reference's diameter."""

    @property
    def summary(self) -> str:
        return f"{self.accuracy:.1%} exact" + ("" if self.error is None else f", mean error {self.error:.2%}")


@dataclass(frozen=True)
class Training:
    shapes: tuple[MeshIdentity, ...]
    """Those that the weights were fitted to."""
    validation_shapes: tuple[MeshIdentity, ...]
    truth: str
    seed: int
    budget: Budget
    augment: bool = False
    """Whether the network sees random remeshings of the shapes."""
    steps: int = 0
    """One step is one shape."""
    seconds: float = 0.0
    history: tuple[Validation, ...] = ()

    @property
    def share_done(self) -> float:
        return self.budget.share_spent(self.steps, self.seconds)


@dataclass(frozen=True, eq=False)
class Model:
    arch: str
    settings: ShapeSettings
    reference: Mesh
    reference_marks: Marks
    training: Training
    weights: dict[str, Floats] = field(default_factory=dict, repr=False)
    optimizer_state: dict[str, Floats] = field(default_factory=dict, repr=False)
    """Empty once training has finished."""
    name: str = "model"
    """What messages call it: the path, for a model that was read from a file."""

    @property
    def takes_any_triangulation(self) -> bool:
        return self.arch == "diffusion" or self.training.augment
