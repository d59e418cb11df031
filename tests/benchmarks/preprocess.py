"""`meshcorr preprocess` on all of FAUST, as a user runs it."""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import timed

from meshcorr.core.errors import MeshcorrError
from meshcorr.formats.datasets import Dataset


def run(faust: Path) -> list[tuple[str, str]]:
    """The time includes starting the command and the reference's all-pairs distances, but not the first compilation."""
    dataset = Dataset(faust)
    with TemporaryDirectory() as temporary:
        one_mesh, cache = Path(temporary, "one_mesh"), Path(temporary, "cache")
        one_mesh.mkdir()
        shutil.copy(dataset.files()[0], one_mesh)
        preprocess(one_mesh, Path(temporary, "warm_up"))
        seconds = timed(lambda: preprocess(faust, cache))[1]
        size = sum(path.stat().st_size for path in cache.rglob("*") if path.is_file())
    count = len(dataset.names)
    return [
        (f"Whole `preprocess` of {count} meshes, time", f"{seconds:.1f} s: {seconds / count:.2f} s a mesh"),
        (f"Whole `preprocess` of {count} meshes, size of the cache", f"{size / 1e9:.2f} GB"),
    ]


def preprocess(data, cache):
    command = [sys.executable, "-m", "meshcorr", "preprocess", data, "-o", cache]
    if (done := subprocess.run(command, capture_output=True, text=True)).returncode:
        raise MeshcorrError(f"meshcorr preprocess failed: {done.stderr.strip()}")
