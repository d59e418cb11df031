"""`make gpu-check`: whether CUDA gives the CPU's results on the sample bodies, and how long each takes."""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from measuring import machine, print_header, print_row, timed, training_in_float32
from noisy_maps import noisy_pair
from training import NEIGHBORS, our_step, pyg_step, stepper_for

from meshcorr import workflows
from meshcorr.core.baking import DEFAULT_PADDING, DEFAULT_SIZE
from meshcorr.core.maps import PointMap
from meshcorr.core.settings import ARCHITECTURES, DIFFUSION_SIZES, FILTERS, ShapeSettings, diffusion_settings
from meshcorr.formats.export.images import decode
from meshcorr.formats.meshes import read_mesh
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.spectrum import laplace_spectrum
from meshcorr.models.euclidean import GRID_LABELERS, GRID_SETTINGS
from meshcorr.models.inference import new_labeler, soft_labels
from meshcorr.models.labeler import SmoothHead
from meshcorr.models.predictor import predictor
from meshcorr.models.tensors import to_tensors
from meshcorr.preprocess.shapes import make_shape
from meshcorr.train import shape_task as shape_course
from meshcorr.train.optimizers import Optimizer
from meshcorr.train.stepping import Stepper
from meshcorr.transfer.bake import Baker
from meshcorr.transfer.overlay import Overlay
from meshcorr.transfer.unwrap import unwrap
from meshcorr.transfer.uv_copy import UvCopy
from tests.views import view_of

SAMPLE_DATA = Path(__file__).parents[2] / "sample_data"
CPU = torch.device("cpu")
LOSS_VERTICES = 1024
STEPS, BATCH = 4, 2
TIMED_STEPS = 20
SAME_UV = 1e-6
SAME_LEVEL = 2  # of 255: images are sampled in half precision
spectrum_of = cache(laplace_spectrum)  # eigenvectors are not unique, and both devices must get the same


class Check(NamedTuple):
    name: str
    run: Callable
    """From a device to the result in host memory, and the seconds that it took once warm."""
    compare: Callable
    """From the CPU's result and the device's to a list of (what, difference, tolerance)."""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda", help="cpu tries the check itself")
    device = torch.device(parser.parse_args().device)
    if device.type == "cuda" and not torch.cuda.is_available():
        sys.exit(f"Error: torch {torch.__version__} finds no CUDA GPU, so nothing was compared")
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else "CPU again"
    print(machine("numpy", "scipy", "numba", "torch"), end="\n\n")
    print_header("Work", "CPU", name, "Difference (tolerance)", "Agrees")
    failures = []
    for check in checks():
        (expected, cpu_seconds), (found, seconds) = check.run(CPU), check.run(device)
        differences = check.compare(expected, found)
        agrees = all(difference <= tolerance for _, difference, tolerance in differences)  # NaN does not agree
        details = ", ".join(f"{what} {difference:.1e} ({tolerance:g})" for what, difference, tolerance in differences)
        print_row(check.name, f"{cpu_seconds:.4f} s", f"{seconds:.4f} s", details, "yes" if agrees else "NO")
        if not agrees:
            failures.append(check.name)
    if device.type == "cuda" and not advises_when_full():
        failures.append("advice when its memory is full")
    if device.type == "cuda" and find_spec("torch_geometric"):
        print_against_pyg(device)
    if failures:
        sys.exit(f"Error: {name} disagrees with the CPU on: {'; '.join(failures)}")
    return 0


def print_against_pyg(device):
    body = make_shape(read_mesh(SAMPLE_DATA / "textured/reference.obj"), ShapeSettings(patch_size=NEIGHBORS))
    shape = to_tensors(body, device)
    print()
    print_header(f"MoNet step, {len(body.descriptors)} vertices, {NEIGHBORS} neighbours", "Time")
    steps = {
        "PyG's GMMConv in float32": pyg_step(shape),
        "The same under bfloat16 autocast": torch.autocast("cuda", torch.bfloat16)(pyg_step(shape)),
        "meshcorr, loss on all vertices": our_step(shape),
        f"meshcorr, loss on {LOSS_VERTICES} as in training": our_step(shape, LOSS_VERTICES),
    }
    for title, step in steps.items():
        seconds = timed(lambda step=step: [step() for _ in range(TIMED_STEPS)][-1].item(), 3)[1]
        print_row(title, f"{1000 * seconds / TIMED_STEPS:.2f} ms")


def checks():
    body, textured = read_mesh(SAMPLE_DATA / "bodies/body_01.ply"), read_mesh(SAMPLE_DATA / "textured/reference.obj")
    published_shape, pair = make_shape(body, ShapeSettings()), noisy_pair(body, textured)
    for arch in ARCHITECTURES:
        shape = make_shape(body, diffusion_settings()) if arch in DIFFUSION_SIZES else published_shape
        shape = make_shape(view_of(body, size=(100, 180)), GRID_SETTINGS) if arch in GRID_LABELERS else shape
        yield Check(
            f"{arch} training step, float32",
            partial(train, arch, shape, training_in_float32),
            partial(compare_training, loss=1e-4, gradient=0.02, progress=0.01),
        )
        yield Check(
            f"{arch} training step, default precision",
            partial(train, arch, shape, nullcontext),
            partial(compare_training, loss=2e-3, gradient=0.5, progress=0.02),  # bfloat16 keeps 8 bits
        )
        yield Check(f"{arch} prediction", partial(predict, arch, shape), compare_predictions)
    for method in FILTERS:
        yield Check(f"{method} filter", partial(once_warm, partial(pair.filtered, method)), compare_labels)
    for arch in ("diffusion", "monet"):
        yield Check(f"{arch} trained on one device and used on both", partial(exchanged, arch), compare_exchanged)
    yield from texture_checks(body, textured, pair)


def texture_checks(body, textured, pair, size=DEFAULT_SIZE):
    # Under the true map every face would be copied as it is, and no point would have to walk.
    shuffled = replace(body, vertices=pair.source.vertices, faces=pair.source.faces)
    # A normal map and a grey one take other ways through the bake than a colour does. Any image will do for them.
    (material,) = textured.materials
    maps = dict.fromkeys(("base_color", "normal", "roughness"), material.textures["base_color"])
    textured = replace(textured, materials=(replace(material, textures=maps),))
    overlay = partial(Overlay, shuffled, textured, PointMap(pair.target.to_file[pair.noisy]))
    uvs = unwrap(shuffled, size, DEFAULT_PADDING)
    yield Check("texture copy", partial(once_warm, lambda device: UvCopy(overlay(device)).result()), compare_uvs)
    yield Check(
        "texture bake",
        partial(once_warm, lambda device: Baker(overlay(device)).bake(uvs, size, DEFAULT_PADDING)),
        compare_images,
    )


def exchanged(arch, device):
    """The labels that the CPU and the device get from a model that the device began and the CPU finished."""
    with tempfile.TemporaryDirectory() as folder:
        path, body = Path(folder, "a.model"), read_mesh(SAMPLE_DATA / "bodies/body_01.ply")
        train = partial(workflows.train, SAMPLE_DATA, path, arch=arch, shapes="0-1", augment=False)
        _, seconds = timed(partial(train, epochs=15, device=device.type))
        model = train(epochs=16, resume=True, device="cpu")
    shape, reference = make_shape(body, model.settings), clean(model.reference)
    return [predictor(model, reference, where)(shape) for where in ("cpu", device.type)], seconds


def compare_exchanged(_, found):
    on_cpu, on_device = found
    return [("probabilities", relative_difference(on_cpu.probabilities, on_device.probabilities), 0.05)]


def advises_when_full():
    """Whether the command gives advice, and no traceback, on a GPU with next to no memory for it."""
    limited = "import torch; torch.cuda.set_per_process_memory_fraction(1e-4); import meshcorr.__main__"
    with tempfile.TemporaryDirectory() as folder:
        options = ["train", SAMPLE_DATA, "-o", Path(folder, "a.model"), "--train", "0-1", "--epochs", "1"]
        said = subprocess.run([sys.executable, "-c", limited, *options], capture_output=True, text=True).stderr
    return "--device cpu" in said and "Traceback" not in said


def once_warm(work, device):
    work(device)
    return timed(partial(work, device))


def seeded_labeler(arch, shape, device):
    torch.manual_seed(0)
    labeler = new_labeler(arch, shape.settings.descriptor_size, len(shape.descriptors))
    if isinstance(labeler.head, SmoothHead):
        labeler.head.set_reference(spectrum_of(shape.surface, labeler.head.basis.shape[1]))
    return labeler.to(device)


def train(arch, shape, precision, device):
    """Each update's loss and the first gradients, with the time of the fastest later update, for one shape."""
    labeler = seeded_labeler(arch, shape, device)
    loss = partial(shape_course.training_loss, labeler)
    samples = torch.randperm(len(shape.descriptors))[: BATCH * LOSS_VERTICES].to(device).chunk(BATCH)
    shares, losses = torch.ones(LOSS_VERTICES, 1, device=device), []
    with precision():
        tensors = labeler.inputs(shape, device, shape_course.compute_dtype(device))
        batch = [(tensors, rows, rows[:, None], shares) for rows in samples]
        gradients = [part.cpu().numpy() for part in torch.autograd.grad(loss(*batch[0]), [*labeler.parameters()])]
        stepper = (stepper_for(device) if labeler.is_replayable else Stepper)(
            labeler, loss, Optimizer(labeler, {}), BATCH
        )
        # Reading the loss waits for the device.
        seconds = timed(lambda: losses.append(stepper.step(batch, Optimizer.rate(len(losses), 0)).item()), STEPS)[1]
    return (losses, gradients), seconds / BATCH


def predict(arch, shape, device):
    labeler = seeded_labeler(arch, shape, device)
    return once_warm(lambda device: soft_labels(labeler, labeler.inputs(shape, device)), device)


def relative_difference(expected, found, floor=0.0):
    return np.linalg.norm(found - expected) / max(np.linalg.norm(expected), floor)


def compare_training(expected, found, *, loss, gradient, progress):
    (losses, gradients), (found_losses, found_gradients) = expected, found
    # A bias before a normalisation has no gradient but rounding noise.
    floor = 0.01 * max(map(np.linalg.norm, gradients))
    worst = np.max([relative_difference(*pair, floor) for pair in zip(gradients, found_gradients, strict=True)])
    falls = losses[0] - losses[-1], found_losses[0] - found_losses[-1]
    return [
        ("loss", relative_difference(losses[0], found_losses[0]), loss),
        ("worst layer's gradient", worst, gradient),
        (f"fall of the loss in {STEPS} steps", relative_difference(*falls), progress),
    ]


def compare_predictions(expected, found):
    probabilities = relative_difference(expected.probabilities, found.probabilities)
    return [("probabilities", probabilities, 4e-3), *compare_labels(expected.labels[:, 0], found.labels[:, 0])]


def compare_labels(expected, found):
    """Rounding may settle a near tie the other way."""
    return [("share of labels", (expected != found).mean(), 0.01)]


def compare_uvs(expected, found):
    is_same = np.isclose(expected.corner_uvs, found.corner_uvs, rtol=0, atol=SAME_UV).all(axis=2)
    return [(f"share of corners over {SAME_UV:g} apart in UV", 1 - is_same.mean(), 0.01)]


def compare_images(expected, found):
    differences = []
    for slot in expected.materials[0].textures:
        first, second = (np.asarray(decode(mesh.materials[0].textures[slot]), int) for mesh in (expected, found))
        is_apart = np.atleast_3d(np.abs(first - second) > SAME_LEVEL).any(axis=2)
        differences.append((f"share of {slot} texels over {SAME_LEVEL} levels apart", is_apart.mean(), 0.01))
    return differences


if __name__ == "__main__":
    sys.exit(main())
