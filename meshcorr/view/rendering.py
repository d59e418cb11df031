"""Showing a scene through a child process, because VTK crashes where it finds nothing to render with."""

import json
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from tempfile import TemporaryFile
from typing import IO

from meshcorr.core.errors import MeshcorrError
from meshcorr.view.pinning import Pin
from meshcorr.view.scene import Scene

NO_WINDOW = 3
"""The child's exit status if it can render only off screen."""

_KILLED = -9
_SCREENSHOT = "pass --screenshot FILE.png to get a picture instead"


class NoRenderer(MeshcorrError):
    """This machine lacks a display, or the libraries that VTK draws with."""


def check_display() -> None:
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        raise NoRenderer(f"there is no display to open a window on, as DISPLAY is not set; {_SCREENSHOT}")


def screenshot(scene: Scene, size: tuple[int, int] | None = None) -> bytes:
    """A PNG of `size` (width, height) pixels, or of the size that suits the scene."""
    return _in_child(scene, size, in_window=False)


def show(scene: Scene, size: tuple[int, int] | None = None) -> None:
    """Open a window, and wait until it is closed."""
    _in_child(scene, size, in_window=True)


def take_pins(scene: Scene, size: tuple[int, int] | None, keep: Callable[[list[Pin]], None]) -> None:
    """Open a window. However that ends, even by Ctrl-C or a crash, `keep` gets the pairs that were clicked."""
    with TemporaryFile() as changes:
        try:
            _in_child(scene, size, in_window=True, stdout=changes)
        except BaseException:
            if clicked := _last_pins(changes):
                keep(clicked)
            raise
        keep(_last_pins(changes))


def _last_pins(changes: IO[bytes]) -> list[Pin]:
    changes.seek(0)
    lines = [b"[]", *(line for line in changes if line.startswith(b"[") and line.endswith(b"\n"))]
    return [Pin(*pin) for pin in json.loads(lines[-1])]


def _in_child(
    scene: Scene, size: tuple[int, int] | None, *, in_window: bool, stdout: int | IO[bytes] = subprocess.PIPE
) -> bytes:
    child = subprocess.run(
        [sys.executable, "-P", "-m", f"{__package__}.plotter"],
        input=pickle.dumps((scene, size, in_window)),
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        stdout=stdout,
        stderr=subprocess.PIPE,
        check=False,
    )
    if child.returncode == 0:
        return child.stdout
    if child.returncode == 1:
        cause = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise MeshcorrError(f"drawing failed: {cause}")
    if child.returncode == _KILLED:
        raise MeshcorrError("drawing was killed, probably for lack of memory; show fewer meshes, or a smaller --size")
    if in_window:
        raise NoRenderer(
            f"no window opens on the display {os.environ.get('DISPLAY', '')}; check that it is running and has OpenGL "
            f"(Debian, Ubuntu: apt install libgl1 libglx-mesa0), or {_SCREENSHOT}"
        )
    raise NoRenderer(
        "VTK stopped, as it does with no OpenGL library to render with; install OSMesa "
        "(Debian, Ubuntu: apt install libosmesa6; Fedora: dnf install mesa-libOSMesa; conda: mesalib)"
    )
