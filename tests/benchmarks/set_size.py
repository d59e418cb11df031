"""The peak memory of training, on a set of shapes and on one that is ten times as large."""

import itertools
import os
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
from measuring import in_own_process

from meshcorr import workflows
from meshcorr.core.mesh import Mesh
from meshcorr.core.processes import thread_settings
from meshcorr.formats.export import write_mesh
from meshcorr.formats.meshes import read_mesh

COUNTS = (200, 2000)  # the pools of examples and of shapes to blend with are full from 128 on
STEPS = 110  # enough to fill them


def run(faust: Path):
    people, random = [read_mesh(path) for path in sorted(faust.glob("*.ply"))[:80]], np.random.default_rng(0)
    for count in COUNTS:
        with tempfile.TemporaryDirectory() as folder:
            for number in range(count):
                mesh = people[number % len(people)]
                stretched = Mesh(mesh.vertices * random.uniform(0.95, 1.05, 3), mesh.faces)
                write_mesh(stretched, Path(folder, "shapes", f"{number}.ply"))
            for arch in ("monet", "diffusion"):
                # With one thread there are no helper processes, whose memory would be missed.
                spent = in_own_process([sys.executable, __file__, arch], folder, os.environ | thread_settings(1))
                yield f"Peak memory of {STEPS} steps of {arch} on {count} shapes", f"{spent.gigabytes:.2f} GB"


def train_briefly(arch):
    steps = itertools.count(1)

    def stop_in_time(task, done, status):
        if task.startswith("Training") and next(steps) == STEPS:
            raise KeyboardInterrupt

    with suppress(KeyboardInterrupt):
        workflows.train(".", f"{arch}.model", arch=arch, device="cpu", progress=stop_in_time)


if __name__ == "__main__":
    train_briefly(sys.argv[1])
