"""The error and the warning that meshcorr gives its users."""

import warnings


class MeshcorrError(Exception):
    """Bad data or an impossible request. The message names the file, the cause and, if there is one, the remedy."""


class MeshcorrWarning(UserWarning):
    """Something was worked around that the user may want to know about."""


def warn(message: str) -> None:
    warnings.warn(message, MeshcorrWarning, stacklevel=2)
