"""A trained labeler with everything needed to use it, and to go on training it."""

from dataclasses import dataclass, field

from meshcorr.core.arrays import Floats
from meshcorr.core.maps import MeshIdentity
from meshcorr.core.mesh import Mesh
from meshcorr.core.priors import ROUNDS, STIFF_ROUNDS, SUPPLE_ROUNDS, Priors
from meshcorr.core.settings import DIFFUSION_SIZES, ShapeSettings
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
    """How well a network did at one moment of its training."""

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
    """What a model was trained on and how far it got, so that training can go on and tests can avoid its shapes."""

    shapes: tuple[MeshIdentity, ...] = ()
    """Those that the weights were fitted to."""
    validation_shapes: tuple[MeshIdentity, ...] = ()
    truth: str = "auto"
    seed: int = 0
    budget: Budget = Budget(steps=1)
    augment: bool = False
    """Whether the network sees random remeshings of the shapes."""
    self_labelled: bool = False
    """Whether the labels came from matching the shapes with each other, and not from their truth."""
    initial: str | None = None
    """The name of the model that the weights started from."""
    inherited_shapes: tuple[MeshIdentity, ...] = ()
    """Those that that model was fitted to."""
    parts: bool = False
    """Whether the network sees parts of shapes, and so can label them."""
    batch: int = 1
    """Steps for each update of the weights."""
    steps: int = 0
    """One step is one shape."""
    seconds: float = 0.0
    history: tuple[Validation, ...] = ()

    @property
    def all_fitted(self) -> tuple[MeshIdentity, ...]:
        """The shapes whose truth the weights have seen."""
        return self.inherited_shapes + (() if self.self_labelled else self.shapes)

    @property
    def default_priors(self) -> Priors:
        """For a model that starts from no other, and for files of version 1, which have none."""
        return Priors(
            SUPPLE_ROUNDS if self.self_labelled else STIFF_ROUNDS if self.parts else ROUNDS,
            is_jointed=None if self.self_labelled else True,
        )

    @property
    def share_done(self) -> float:
        return self.budget.share_spent(self.steps, self.seconds)


@dataclass(frozen=True, eq=False)
class Model:
    """A network's weights with the reference that it labels shapes on: what a model file holds."""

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
    features: dict[str, Floats] = field(default_factory=dict)
    """The meshes' own attributes that the network takes: for each name, their (2, C) mean and standard deviation."""
    stand_in: Mesh | None = None
    """A coarser copy of a very fine reference, in the same place, with only vertices and faces."""
    priors: Priors = field(default_factory=Priors)

    @property
    def labelled(self) -> Mesh:
        """The mesh whose vertices are the network's classes."""
        return self.stand_in or self.reference

    @property
    def descriptor_size(self) -> int:
        return self.settings.descriptor_size + sum(scale.shape[1] for scale in self.features.values())

    @property
    def takes_any_triangulation(self) -> bool:
        return self.arch in DIFFUSION_SIZES or self.training.augment
