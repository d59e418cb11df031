"""Running a library's reader in a child process, for libraries that damaged files can crash."""

import io
import subprocess
import sys
from pathlib import Path

import numpy as np

from meshcorr.core.arrays import Floats
from meshcorr.core.errors import MeshcorrError


def read_in_child(script: str, data: bytes) -> dict[str, Floats]:
    """Run `script`, a file of this package, on `data`.

    It reads stdin and writes an .npz archive to stdout, or exits with status 1 and the cause as stderr's last line.
    """
    # -P keeps this folder off the child's path, where `vtk.py` would hide the library.
    command = [sys.executable, "-P", str(Path(__file__).with_name(script))]
    child = subprocess.run(command, input=data, capture_output=True, check=False)
    if child.returncode:
        cause = child.stderr.decode(errors="replace").strip().rpartition("\n")[2] if child.returncode == 1 else ""
        if cause.startswith(("ImportError", "ModuleNotFoundError")):
            raise MeshcorrError(f"the library that reads this format does not load ({cause}); install meshcorr again")
        raise MeshcorrError(f"the file is truncated or damaged ({cause or 'its reader crashed'}); export it again")
    with np.load(io.BytesIO(child.stdout)) as archive:
        return dict(archive)
