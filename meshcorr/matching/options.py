"""What a user can say about how two meshes are matched."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path

import numpy as np

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Mesh
from meshcorr.core.model import Model
from meshcorr.core.settings import METHODS, MIRRORS, REFINEMENTS
from meshcorr.formats.inputs import (
    PathLike,
    as_list,
    as_model,
    check_choice,
    files_in,
    is_shipped,
    paths_among,
    stem_of,
)
from meshcorr.formats.landmarks.pin_files import Landmarks
from meshcorr.formats.tables.text import TABLE_SUFFIXES


@dataclass(frozen=True, eq=False)
class MatchOptions:
    """The keywords that every matching command shares. Making one refuses those that contradict each other."""

    model: Model | PathLike | None = None
    method: str = "auto"
    landmarks: Landmarks = None
    """Pins: places on each mesh and on the target that correspond."""
    mirror: str = "no"
    scale: float | None = None
    """Of each mesh but the target, as in `Mesh.scale`."""
    refine: str = "auto"
    ignore: tuple[str, ...] = ()
    """The names of objects and materials that are left out of either mesh."""
    keep_scenery: bool = False
    """Whether floors, walls, plinths and second shapes are matched as part of the shape."""
    device: str = field(default="auto", metadata={"steers": False})

    def __post_init__(self) -> None:
        object.__setattr__(self, "ignore", tuple(as_list(self.ignore)))  # users give a name or a list
        if self.scale is not None and not 0 < self.scale < np.inf:
            raise MeshcorrError(f"--scale must be above 0, not {self.scale}")
        check_choice("--method", self.method, METHODS)
        check_choice("refinement", self.refine, REFINEMENTS)
        check_choice("--mirror", self.mirror, MIRRORS)
        if self.method == "spectral" and self._asks_for_model:
            raise MeshcorrError("--method spectral takes whole shapes and no model; drop --model, --refine and --scale")
        if self.landmarks is not None and not self.allows_fit:
            raise MeshcorrError(f"--landmarks steers the fit, and --refine {self.refine} makes none; drop one of them")

    @property
    def allows_fit(self) -> bool:
        return self.refine in ("auto", "fit")

    @property
    def refinement(self) -> str:
        """Of both meshes. Only a fit can follow pins."""
        return self.refine if self.landmarks is None else "fit"

    @property
    def needs_model(self) -> bool:
        """What only a model can honour is never dropped for another method."""
        return self.method == "model" or self._asks_for_model

    @property
    def _asks_for_model(self) -> bool:
        return self.model is not None or self.scale is not None or not self.allows_fit

    @property
    def steers(self) -> bool:
        """Whether the user has said anything about the match, and so wants one to be made."""
        given = ((getattr(self, one.name), one.default) for one in fields(self) if one.metadata.get("steers", True))
        return any(type(value) is not type(default) or value != default for value, default in given)

    def check_beside_map(self, has_map: bool) -> None:
        if has_map and self.steers:
            raise MeshcorrError("give --map, or --model and the other options of matching, not both")

    def files(self, sources: Sequence[Mesh | PathLike]) -> list[Path]:
        """Those that matching these meshes may read."""
        return [*paths_among(self.model), *files_in(self.landmarks, list(map(stem_of, sources)), TABLE_SUFFIXES)]

    def loaded(self) -> "MatchOptions":
        """For workers, which have the shipped models but may not see the user's files."""
        return self if self.model is None or is_shipped(self.model) else replace(self, model=as_model(self.model))
