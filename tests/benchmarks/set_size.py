"""The peak memory of training, on a set of shapes and on one that is ten times as large."""

import sys
import tempfile
from pathlib import Path

import numpy as np
from measuring import in_own_process

from meshcorr.core.mesh import Mesh
from meshcorr.formats.export import write_mesh
from meshcorr.formats.meshes import read_mesh

COUNTS = (200, 2000)  # the pools of examples and of shapes to blend with are full from 128 on
MINUTES = 0.4  # long enough to fill them


def run(faust: Path):
    people, random = [read_mesh(path) for path in sorted(faust.glob("*.ply"))[:80]], np.random.default_rng(0)
    for count in COUNTS:
        with tempfile.TemporaryDirectory() as folder:
            for number in range(count):
                mesh = people[number % len(people)]
                stretched = Mesh(mesh.vertices * random.uniform(0.95, 1.05, 3), mesh.faces)
                write_mesh(stretched, Path(folder, "shapes", f"{number}.ply"))
            for arch in ("monet", "diffusion"):
                command = ["train", ".", "-o", f"{arch}.model", "--arch", arch, "--minutes", str(MINUTES)]
                spent = in_own_process([sys.executable, "-m", "meshcorr", *command], folder)
                yield f"Training {arch} on {count} shapes for {60 * MINUTES:.0f} s", str(spent)
