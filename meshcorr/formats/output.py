"""Writing results so that no input is overwritten and no partial file is ever left."""

import os
import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from meshcorr.core.errors import MeshcorrError


def check_outputs(outputs: Iterable[Path], *, inputs: Iterable[Path], overwrite: bool) -> None:
    """Refuse, before any work is done, outputs that would destroy something or cannot be written."""
    taken = {_identity(path) for path in inputs if path.exists()}
    for output in outputs:
        if output.is_dir():
            raise MeshcorrError(f"{output}: is a folder; give a file name")
        if output.exists():
            if _identity(output) in taken:
                raise MeshcorrError(f"{output}: is one of the inputs; choose another output")
            if not overwrite:
                raise MeshcorrError(f"{output}: already exists; pass --overwrite to replace it")
        folder = next(parent for parent in output.absolute().parents if parent.exists())
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise MeshcorrError(f"{output}: cannot be written, as {folder} is not a writable folder")


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which takes the place of `path` only if the block finishes."""
    temporary = path.with_name(f".{path.name[:100]}.{secrets.token_hex(4)}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield temporary
        temporary.replace(path)
    except OSError as error:
        raise MeshcorrError(f"{path}: cannot be written: {error.strerror or error}") from error
    finally:
        if temporary.exists():
            temporary.unlink()


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Write files that belong together: none appears until all are written, and the first appears last."""
    with ExitStack() as stack:
        for path, data in contents.items():
            stack.enter_context(replacing(path)).write_bytes(data)
