"""Making FAUST's range maps, and what a training step and labelling a view cost each network."""

import multiprocessing
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from measuring import timed
from training import CPU, STATUS, Cost, memory_gb

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.maps import MeshIdentity
from meshcorr.core.memory import keep_freed_memory
from meshcorr.core.model import Model, Training
from meshcorr.core.settings import DIFFUSION_SIZES, ShapeSettings, diffusion_settings
from meshcorr.core.truth import Marks
from meshcorr.datasets.collection import ShapeCollection
from meshcorr.datasets.truth import TruthFinder
from meshcorr.geometry.cleaning import clean
from meshcorr.models.euclidean import GRID_LABELERS, GRID_SETTINGS
from meshcorr.models.inference import build_labeler, soft_labels
from meshcorr.models.precision import compute_dtype
from meshcorr.train.examples import Example
from meshcorr.train.optimizers import Optimizer
from meshcorr.train.shape_task import ShapeTask
from meshcorr.train.stepping import Stepper

ARCHITECTURES = ("monet", "diffusion", "depth-cnn", "voxel-cnn")
VIEWS = 10  # of as many poses, from as many angles: a grid's size depends on both
RUNS = 3


def run(faust: Path) -> list[tuple[str, str]]:
    """The time to make the views includes starting the command."""
    if not STATUS.exists():
        raise MeshcorrError(f"the range map benchmark reads peak memory from {STATUS}, which only Linux has")
    with TemporaryDirectory() as temporary:
        command = [sys.executable, "-m", "meshcorr", "range-maps", faust, "-o", temporary]
        done, seconds = timed(lambda: subprocess.run(command, capture_output=True, text=True))
        if done.returncode:
            raise MeshcorrError(f"meshcorr range-maps failed: {done.stderr.strip()}")
        views = ShapeCollection(Path(temporary))
        figures = [(f"Making {len(views.names)} range maps", f"{seconds:.1f} s")]
        for arch in ARCHITECTURES:
            model, examples, seconds = prepared(arch, views)
            figures.append((f"Preprocessing a view, {arch}", f"{1000 * seconds:.0f} ms"))
            for title, make_jobs in (("Training step on a view", training_jobs), ("Labelling a view", labelling_jobs)):
                with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                    seconds, added, total = pool.submit(cost, make_jobs, model, examples).result()
                memory = f"peak memory {added:.2f} GB above the start, {total:.2f} GB in all"
                figures.append((f"{title}, {arch}", f"{1000 * seconds:.0f} ms; {memory}"))
    return figures


def prepared(arch, views):
    """An untrained model, its examples, and the mean seconds to read and preprocess one."""
    settings = GRID_SETTINGS if arch in GRID_LABELERS else ShapeSettings()
    settings = diffusion_settings() if arch in DIFFUSION_SIZES else settings
    reference = views.mesh(views.default_reference)
    marks = Marks.numbering(len(reference.vertices))
    finder, examples, seconds = TruthFinder(views, reference, marks, "auto"), [], []
    for name in views.names[:: VIEWS + 1][:VIEWS]:
        shape, taken = timed(partial(views.shape, name, settings), 1 if examples else 2)  # the first run compiles
        examples.append(Example.exact(shape, finder.find(name, shape.mesh, shape.surface)))
        seconds.append(taken)
    training = Training(shapes=tuple(MeshIdentity.of(example.shape.mesh) for example in examples))
    return Model(arch, settings, reference, marks, training), examples, fmean(seconds)


def cost(make_jobs, model, examples) -> Cost:
    """The mean over the views of each one's fastest run."""
    keep_freed_memory()
    jobs = make_jobs(model, examples)
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak of building the network
    before = memory_gb("VmRSS")
    seconds = fmean(timed(job, RUNS)[1] for job in jobs)
    peak = memory_gb("VmHWM")
    return Cost(seconds, peak - before, peak)


def training_jobs(model, examples):
    """Steps as `train` takes them: the loss on a sample of the vertices, and an update."""
    task = ShapeTask(model, clean(model.reference), examples.__getitem__, (), CPU)
    stepper = Stepper(task.network, task.loss, Optimizer(task.network, {}), 1)
    return [partial(stepper.step, [task.inputs(step)], 0.03) for step in range(len(examples))]


def labelling_jobs(model, examples):
    """From the network's inputs to the likeliest labels of every vertex."""
    labeler = build_labeler(model, clean(model.reference), CPU)
    return [partial(soft_labels, labeler, labeler.inputs(one.shape, CPU, compute_dtype(CPU))) for one in examples]
