"""Writing results so that no input is overwritten and no partial file is ever taken for one."""

import io
import os
import re
import secrets
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from itertools import takewhile
from pathlib import Path

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.interrupts import uninterrupted
from meshcorr.core.progress import Progress, silent

_NAME_BYTES = 200  # of a file's name in its temporary's, which must stay under 255
_TEMPORARY = re.compile(r"(\..*)\.[0-9a-f]{8}\.partial", re.DOTALL)
_held = ContextVar[dict[Path, bytes] | None]("held", default=None)


def check_outputs(outputs: Iterable[Path], *, inputs: Iterable[Path], overwrite: bool) -> None:
    """Refuse, before any work is done, outputs that would destroy something or cannot be written.

    If they pass, whatever a killed run left of them is removed.
    """
    taken, outputs = {_identity(path) for path in inputs if path.exists()}, list(outputs)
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
    remove_leftovers(outputs)


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def remove_leftovers(outputs: Iterable[Path]) -> None:
    """Remove the temporaries of these files, and of no others: another command may be writing those."""
    stems = defaultdict[Path, set[str]](set)
    for output in outputs:
        stems[output.parent].add(_temporary_stem(output))
    for folder, ours in stems.items():
        for path in folder.glob(".*.partial"):
            if (parts := _TEMPORARY.fullmatch(path.name)) and parts[1] in ours:
                with suppress(OSError):  # another user's, which does no harm
                    path.unlink()


def _temporary_stem(path: Path) -> str:
    name = path.name[:_NAME_BYTES]
    while len(os.fsencode(name)) > _NAME_BYTES:
        name = name[:-1]
    return f".{name}"


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Write files that belong together: none appears until all are written, and the first appears last."""
    if (held := _held.get()) is not None:
        held.update(contents)
        return
    temporaries = {path: path.with_name(f"{_temporary_stem(path)}.{secrets.token_hex(4)}.partial") for path in contents}
    with ExitStack() as stack:
        for path, data in contents.items():
            with writing(path):
                stack.enter_context(_made(path.parent))
                stack.callback(_discard, temporaries[path])
                with temporaries[path].open("wb") as file:
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())  # or a power cut could leave the new name on an empty file
        with uninterrupted():
            for path in reversed(list(contents)):
                with writing(path):
                    temporaries[path].replace(path)


def _discard(temporary: Path) -> None:
    with suppress(OSError):
        temporary.unlink()


@contextmanager
def replacing(path: Path) -> Iterator[io.BytesIO]:
    """Yield a stream, whose content takes the place of `path` only if the block finishes.

    It is in memory, because HDF5 cannot close a file on a full disk, and crashes the process.
    """
    stream = io.BytesIO()
    yield stream
    write_files({path: stream.getvalue()})


@contextmanager
def held_back() -> Iterator[dict[Path, bytes]]:
    """Collect what the block gives to `write_files`, for a caller that must know the content before it appears."""
    contents: dict[Path, bytes] = {}
    token = _held.set(contents)
    try:
        yield contents
    finally:
        _held.reset(token)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn the system's refusal into one message."""
    try:
        yield
    except OSError as error:
        raise MeshcorrError(f"{path}: cannot be written: {error.strerror or error}") from error


@contextmanager
def _made(folder: Path) -> Iterator[None]:
    """Folders that are made for the block go again if it leaves them empty."""
    missing = list(takewhile(lambda path: not path.exists(), (folder, *folder.parents)))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    finally:
        for path in missing:
            with suppress(OSError):
                path.rmdir()


@contextmanager
def sole_writer(folder: Path, progress: Progress = silent) -> Iterator[None]:
    """Wait until no other command is in such a block for `folder`. The system ends a killed command's turn."""
    while True:
        with ExitStack() as lock, ExitStack() as stack:
            with writing(folder):
                if not folder.is_file():  # `check_outputs` has the better message
                    stack.enter_context(_made(folder))
                if not _lock(folder, lock, progress):
                    continue
            yield
            return


def _lock(folder: Path, stack: ExitStack, progress: Progress) -> bool:
    """False if the command that was waited for has removed the folder. Without locks, as on Windows, nobody waits."""
    if sys.platform == "win32":
        return True
    import fcntl

    try:
        descriptor = os.open(folder, os.O_RDONLY)
        stack.callback(os.close, descriptor)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            progress(f"Waiting for another command to finish with {folder}", 0, "")
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        except OSError:  # a file system that has no locks
            return True
        return os.path.samestat(os.fstat(descriptor), folder.stat())
    except FileNotFoundError:
        return False
