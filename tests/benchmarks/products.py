"""The dense kernels' share of the rate at which this machine multiplies large matrices."""

from functools import partial
from pathlib import Path

import numpy as np
import torch
from measuring import timed
from torch.utils.flop_counter import FlopCounterMode
from training import our_step

from meshcorr.core.settings import ShapeSettings
from meshcorr.formats.inputs import as_model
from meshcorr.formats.meshes import read_mesh
from meshcorr.geometry.cleaning import clean
from meshcorr.models.inference import build_labeler, soft_labels
from meshcorr.models.precision import compute_dtype
from meshcorr.models.predictor import predictor
from meshcorr.models.tensors import to_tensors
from meshcorr.preprocess.shapes import make_shape

CPU = torch.device("cpu")
SIDE, RUNS = 2048, 5


def run(faust: Path):
    mesh, dtype, matrix = read_mesh(faust / "tr_reg_088.ply"), compute_dtype(CPU), torch.rand(SIDE, SIDE)
    name = str(dtype).removeprefix("torch.")
    peaks = {"numpy float32": peak_rate(matrix.numpy()), f"torch {name}": peak_rate(matrix.to(dtype))}
    for title, peak in peaks.items():
        yield f"Matrix product of side {SIDE}, {title}", f"{peak / 1e9:.0f} GFLOP/s"
    of_numpy, of_torch = peaks.values()

    model = as_model("human")
    shape, reference = make_shape(mesh, model.settings), clean(model.reference)
    labeler = build_labeler(model, reference, CPU)
    work = operations(lambda: soft_labels(labeler, labeler.inputs(shape, CPU)))  # the same equations, countable
    yield "Labelling with `human`", share(partial(predictor(model, reference, "cpu"), shape), work, of_numpy)
    tensors = to_tensors(make_shape(mesh, ShapeSettings()), CPU)
    for title, rows in (("all vertices", None), ("1024 vertices", 1024)):
        step = our_step(tensors, rows)
        yield f"MoNet's training step, loss on {title}", share(step, operations(step), of_torch)


def peak_rate(matrix):
    return 2 * np.prod(matrix.shape) * len(matrix) / timed(lambda: matrix @ matrix, RUNS)[1]


def operations(work):
    with FlopCounterMode(display=False) as counter:
        work()
    return counter.get_total_flops()


def share(work, count, peak):
    seconds = timed(work, RUNS)[1]
    return f"{count / 1e9:.0f} GFLOP in {seconds:.3f} s: {count / seconds / peak:.0%} of that rate"
