"""`reference`."""

from pathlib import Path

from meshcorr.core.mesh import Mesh
from meshcorr.core.model import Model
from meshcorr.core.settings import SHIPPED_MODEL
from meshcorr.formats.export import output_files, write_mesh
from meshcorr.formats.inputs import PathLike, as_model, paths_among
from meshcorr.formats.output import check_outputs


def reference(
    output: PathLike | None = None, *, model: Model | PathLike | None = None, overwrite: bool = False
) -> Mesh:
    """The mesh whose vertices a model's labels are; with `output`, also written in the format of that extension."""
    mesh = as_model(SHIPPED_MODEL if model is None else model).reference
    if output is not None:
        check_outputs(output_files(mesh, Path(output)), inputs=paths_among(model), overwrite=overwrite)
        write_mesh(mesh, Path(output))
    return mesh
