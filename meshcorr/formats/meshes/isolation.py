"""Running a library's reader in a child process, for libraries that damaged files can crash."""

import io
import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np

from meshcorr.core.arrays import Floats
from meshcorr.core.errors import MeshcorrError
from meshcorr.formats.meshes import limits

_OVER_THE_LIMIT = 3  # the exit status of a script that prints how many bytes its input unpacks to
# A child's share of memory and time: some for its libraries, and far more for each byte than any sound file needs.
_BASE_MEMORY, _MEMORY_PER_BYTE = 2**30, 4000
_BASE_SECONDS, _SECONDS_PER_BYTE = 120, 1e-5


def read_in_child(script: str, data: bytes) -> dict[str, Floats]:
    """Run `script`, a file of this package, on `data`.

    It reads stdin and writes an .npz archive to stdout, or exits with status 1 and the cause as stderr's last line.
    Its argument is the most bytes that it may unpack.
    """
    # -P keeps this folder off the child's path, where `vtk.py` would hide the library.
    command = [sys.executable, "-P", str(Path(__file__).with_name(script)), str(limits.BYTES.most)]
    pipe, environment = subprocess.PIPE, os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # each thread reserves memory
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment) as child:
        try:
            _limit_memory(child.pid, _BASE_MEMORY + _MEMORY_PER_BYTE * len(data))
            output, errors = child.communicate(data, _BASE_SECONDS + _SECONDS_PER_BYTE * len(data))
        except subprocess.TimeoutExpired:
            raise MeshcorrError("the file is damaged (its reader does not finish); export it again") from None
        finally:
            child.kill()
    if child.returncode == _OVER_THE_LIMIT and output.strip().isdigit():
        limits.BYTES.check(int(output), "unpacks to")
    if child.returncode:
        cause = errors.decode(errors="replace").strip().rpartition("\n")[2] if child.returncode == 1 else ""
        if cause.startswith(("ImportError", "ModuleNotFoundError")):
            raise MeshcorrError(f"the library that reads this format does not load ({cause}); install meshcorr again")
        if re.search("MemoryError|Unable to allocate|bad_alloc", cause):
            raise MeshcorrError("declares more data than fits in memory; it is damaged, or must be simplified first")
        raise MeshcorrError(f"the file is truncated or damaged ({cause or 'its reader crashed'}); export it again")
    with np.load(io.BytesIO(output)) as archive:
        return dict(archive)


def _limit_memory(process: int, most: int) -> None:
    """The libraries allocate whatever a file declares, also in places that only they can read."""
    if sys.platform == "linux":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_AS)
        if soft == resource.RLIM_INFINITY or soft > most:
            with suppress(OSError):  # it has ended already, or a sandbox forbids this
                resource.prlimit(process, resource.RLIMIT_AS, (most, hard))
