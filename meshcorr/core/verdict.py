"""How well a fit explains a mesh."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any, Literal, NamedTuple, TypeAlias

Grade: TypeAlias = Literal["good", "doubtful"]


class FitQuality(NamedTuple):
    """The figures that a fit is judged by."""

    agreement: float
    """The share of the mesh's area whose labels the fit agrees with."""
    likeness: float
    """The share of the reference's area that lies on the mesh without being much stretched or squeezed.

    For a part, it is a share of the area that the part's labels cover.
    """
    residual: float
    """The mean distance from the mesh to the fit, in square roots of the area."""
    distortion: float
    """The mean share by which the fit stretches or squeezes the reference's edges."""

    @property
    def misfit(self) -> float:
        """One figure to choose between fits of the same two shapes by."""
        return self.distortion + 10 * self.residual + 0.2 * (1 - self.agreement)


@dataclass(frozen=True)
class Verdict:
    """Tells the user how far to rely on the match of one mesh."""

    mesh: str
    method: str
    """The name of the model, or `spectral`."""
    grade: Grade
    quality: FitQuality
    mirrored: bool = False
    share: float = 1.0
    """Of the whole shape's area that the mesh has; exactly 1 if it was taken for whole."""
    scale: float | None = None
    """The square root of the whole's area in the mesh's units, as stated or as found by a model."""

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"quality": self.quality._asdict()}

    @classmethod
    def from_json(cls, fields: dict[str, Any], mesh: str) -> "Verdict":
        """With the name that its mesh has now."""
        return replace(cls(**fields), mesh=mesh, quality=FitQuality(**fields["quality"]))

    def without_folders(self) -> "Verdict":
        """Those of the mesh and the model say nothing where a file is sent."""
        return replace(self, mesh=PurePath(self.mesh).name, method=PurePath(self.method).name)

    @property
    def figures(self) -> str:
        agreement, likeness, residual, distortion = self.quality
        return (
            f"{agreement:.0%} of its labels agree, {likeness:.0%} of the reference fits it, "
            f"residual {residual:.2%}, distortion {distortion:.1%}"
        )

    def __str__(self) -> str:
        part = "" if self.share == 1 else f"; it is {self.share:.0%} of a whole of scale {self.scale:.4g}"
        return f"{self.mesh}: {self.grade} {'mirrored ' * self.mirrored}fit by {self.method}: {self.figures}{part}"


Report: TypeAlias = Callable[[Verdict], None]
"""Is told each verdict as it is reached."""


def unreported(verdict: Verdict) -> None:
    """The `Report` of a caller that wants none."""


def once_each(report: Report) -> Report:
    """A target's verdict comes with every match to it, and is news only the first time."""
    told = set[Verdict]()

    def tell(verdict: Verdict) -> None:
        if verdict not in told:
            told.add(verdict)
            report(verdict)

    return tell
