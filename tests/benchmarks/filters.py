"""The map filters, their distances included, on FAUST's one triangulation and between two remeshings."""

from functools import partial
from pathlib import Path

import torch
from measuring import timed
from noisy_maps import OUTLIER_SHARE, noisy_pair

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.settings import FILTERS
from meshcorr.formats.datasets import Dataset
from meshcorr.formats.meshes import read_mesh
from meshcorr.geometry.geodesics import Geodesics

SOURCE, TARGET = "tr_reg_034", "tr_reg_000"  # training shapes, of two people in two poses
RUNS = 2


def run(faust: Path, faust_r: Path) -> list[tuple[str, str]]:
    remeshed = Dataset(faust_r)
    source_marks, target_marks = remeshed.marks(SOURCE), remeshed.marks(TARGET)
    if source_marks is None or target_marks is None:
        raise MeshcorrError(f"{faust_r}: lacks {SOURCE} or {TARGET} with its .vts file; FAUST_R must be remeshed FAUST")
    registered_pair = noisy_pair(read_mesh(faust / f"{SOURCE}.ply"), read_mesh(faust / f"{TARGET}.ply"))
    remeshed_pair = noisy_pair(remeshed.mesh(SOURCE), remeshed.mesh(TARGET), source_marks.pairs_with(target_marks))
    return measure("FAUST", registered_pair) + measure("FAUST_r", remeshed_pair)


def measure(name, pair):
    target = Geodesics(pair.target)

    def quality(labels):
        errors = target.errors(labels[pair.truth.source], pair.truth.target)
        return f"{(errors == 0).mean():.1%} exact, mean error {errors.mean():.4f} √area"

    title = f"Filters, shuffled {name} pair"
    figures = [
        (f"{title}, a map with one ring of jitter", quality(pair.jittered)),
        (f"{title}, the input: that map with {OUTLIER_SHARE:.0%} outliers", quality(pair.noisy)),
    ]
    for method in FILTERS:
        work = partial(pair.filtered, method, torch.device("cpu"))
        work()  # compiles
        labels, seconds = timed(work, RUNS)
        figures.append((f"{title}, after `{method}`", f"{quality(labels)}; {seconds:.2f} s with its distances"))
    return figures
