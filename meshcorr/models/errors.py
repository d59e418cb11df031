"""What goes wrong alike whether a model is run with numpy or with torch."""

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.model import Model


def unfit_weights(model: Model) -> MeshcorrError:
    return MeshcorrError(f"{model.name}: is damaged: its weights do not fit a {model.arch} network")
