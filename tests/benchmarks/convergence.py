"""How soon MoNet labels 85% of FAUST's vertices exactly, against the same network on PyG's GMMConv.

PyG would take most of an hour, so its time is its step times a least number of steps: the most that were tried and left
our own network short with the loss on all vertices, which is how PyG's is trained.
"""

import tempfile
from pathlib import Path
from unittest import mock

from measuring import speed_ratio, timed
from training import cost_in_own_process, pyg_step

from meshcorr import workflows
from meshcorr.core.settings import ShapeSettings
from meshcorr.formats.meshes import read_mesh
from meshcorr.preprocess.shapes import make_shape

GOAL, VERTICES = 0.85, 6890
EPOCHS = (8, 10, 14, 20)  # each is a training of its own, as the learning rate falls with the budget
FULL_LOSS_EPOCHS = (3, 2, 1)


def run(faust: Path):
    with tempfile.TemporaryDirectory() as folder:
        cache = Path(folder, "cache")
        workflows.preprocess(faust, cache)

        def trained(epochs):
            """Steps, seconds, and the accuracy on the test shapes."""
            options = {"arch": "monet", "shapes": "0-79", "epochs": epochs, "device": "cpu", "overwrite": True}
            model, seconds = timed(lambda: workflows.train(cache, Path(folder, "model"), **options))
            (raw,) = workflows.evaluate(cache, model, shapes="80-99", refine="none").results
            return model.training.steps, seconds, raw.overall.accuracy

        steps, seconds, accuracy = next(run for run in map(trained, EPOCHS) if run[2] >= GOAL)
        yield f"MoNet to {GOAL:.0%} exact, meshcorr", f"{steps} steps in {seconds:.0f} s, giving {accuracy:.1%}"
        with mock.patch("meshcorr.train.shape_task._LOSS_VERTICES", VERTICES):
            steps, _, accuracy = next(run for run in map(trained, FULL_LOSS_EPOCHS) if run[2] < GOAL)
    step = cost_in_own_process(pyg_step, make_shape(read_mesh(faust / "tr_reg_000.ply"), ShapeSettings())).seconds
    yield (
        f"MoNet to {GOAL:.0%} exact, PyG's GMMConv, extrapolated",
        f"over {steps} steps ({accuracy:.1%}) of {step:.2f} s; meshcorr is over {speed_ratio(seconds, steps * step)}",
    )
