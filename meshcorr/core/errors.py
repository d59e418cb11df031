"""The error and the warning that meshcorr gives its users."""

import warnings
from collections.abc import Sequence
from typing import Any


class MeshcorrError(Exception):
    """Bad data or an impossible request. The message names the file, the cause and, if there is one, the remedy."""


class MatchRejected(MeshcorrError):
    """No fit explains the mesh, so any map of it would be wrong."""


class TargetRejected(MatchRejected):
    """No mesh can be matched to this target, so a batch need not try the others."""


class BatchError(MeshcorrError):
    """Some of many meshes failed, and the rest were finished. Both dictionaries go by position among the meshes."""

    def __init__(self, results: dict[int, Any], failures: dict[int, str]) -> None:
        super().__init__(results, failures)
        self.results, self.failures = results, failures

    def __str__(self) -> str:
        summary = f"{len(self.failures)} of {len(self.failures) + len(self.results)} meshes failed"
        advice = ". The rest are done" if self.results else ""
        return "\n  ".join([f"{summary}, and any earlier results of theirs remain{advice}:", *self.failures.values()])


class MeshcorrWarning(UserWarning):
    """Something was worked around that the user may want to know about."""


def listed(names: Sequence[str]) -> str:
    """For a message, which has no room for many."""
    return ", ".join(names) if len(names) <= 6 else f"{', '.join(names[:5])} and {len(names) - 5} more"


def warn(message: str) -> None:
    warnings.warn(message, MeshcorrWarning, stacklevel=2)


def printable(name: str) -> str:
    """A file's name may hold bytes that are no text, which fonts refuse."""
    return name.encode(errors="replace").decode()
