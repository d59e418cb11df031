"""`eval --template` and `eval --predicted`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from meshcorr.core.errors import BatchError, MatchRejected, MeshcorrError
from meshcorr.core.model import Model
from meshcorr.core.progress import Progress, silent
from meshcorr.datasets.collection import Selection
from meshcorr.datasets.landmarks import LandmarkedSet
from meshcorr.evaluate.landmark_errors import LandmarkEvaluation
from meshcorr.evaluate.landmark_scoring import LandmarkScorer
from meshcorr.formats.inputs import PathLike, as_list
from meshcorr.workflows.transferring import transfer


def evaluate_landmarks(
    data: PathLike,
    template: str | None = None,
    *,
    predicted: PathLike | Iterable[PathLike] = (),
    shapes: Selection | None = None,
    model: Model | PathLike | None = None,
    method: str = "auto",
    mirror: str = "no",
    refine: str = "auto",
    device: str = "auto",
    progress: Progress = silent,
) -> LandmarkEvaluation:
    """Score landmarks against those of `data`, a folder with `shapes/` and `landmarks/`.

    Those of the shape named `template` are carried to the others by `transfer`, with the options given here. Each
    folder of `predicted` holds another tool's, in a file for each shape.
    """
    folders = list(map(Path, as_list(predicted)))
    if template is None and (not folders or (model, method, mirror, refine) != (None, "auto", "no", "auto")):
        raise MeshcorrError("give --template, the shape whose landmarks are to be carried, or --predicted alone")
    specimens = LandmarkedSet(Path(data))
    scorer = LandmarkScorer(specimens, template, shapes)
    results = [scorer.files(str(folder), folder) for folder in folders]
    if scorer.template is not None:
        scorer.check_frames()
        given = specimens.path(scorer.template), specimens.landmark_files[scorer.template]
        options: dict[str, Any] = {"model": model, "method": method, "mirror": mirror, "refine": refine}
        carried: dict[int, Any] = {}
        failures: dict[int, str] = {}
        try:
            meshes = map(specimens.path, scorer.truth)
            carried |= enumerate(
                transfer(meshes, *given, kind="landmarks", device=device, progress=progress, **options)
            )
        except BatchError as error:
            carried, failures = error.results, error.failures
        except MatchRejected as error:  # of the template, or of the only specimen
            failures = dict.fromkeys(range(len(scorer.truth)), str(error))
        results.insert(0, scorer.carried("transfer", carried, failures))
    return LandmarkEvaluation(scorer.protocol, results)
