import importlib
import os
import subprocess
import sys

import numba

PROGRAM = "from meshcorr.geometry.vectors import dot; print(dot((1.0, 2.0, 3.0), (1.0, 1.0, 1.0)))"
NO_ROOM = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)); "


def run(folder, first=""):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder)}
    done = subprocess.run([sys.executable, "-c", first + PROGRAM], env=environment, capture_output=True, text=True)
    assert done.stdout == "6.0\n", done.stderr
    return done.stderr


def test_compiling_is_announced_until_there_was_room_to_keep_it(tmp_path):
    assert [run(tmp_path, first).count("Compiling") for first in (NO_ROOM, "", "")] == [1, 1, 0]


def test_the_callers_own_generated_functions_still_compile():
    importlib.import_module("meshcorr.core.jit")
    assert numba.njit(eval("lambda x: x + 1", {}))(1) == 2
