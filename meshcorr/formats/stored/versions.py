"""The label on every file that meshcorr stores for itself."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from meshcorr.core.errors import MeshcorrError

VERSIONS = {"shape": 1, "cache": 1, "model": 2, "map": 1, "views": 1}


def stamp(kind: str) -> dict[str, Any]:
    return {"format": f"meshcorr {kind}", "version": VERSIONS[kind]}


def check_stamp(header: Mapping[str, Any], kind: str, path: Path) -> None:
    found = str(header.get("format"))
    if found != f"meshcorr {kind}":
        detail = f"a {found} file, " if found.startswith("meshcorr ") else ""
        raise MeshcorrError(f"{path}: is {detail}not a meshcorr {kind} file")
    if int(header["version"]) > VERSIONS[kind]:
        raise MeshcorrError(
            f"{path}: has {kind} format {header['version']}, and this meshcorr reads up to {VERSIONS[kind]}; upgrade it"
        )


@contextmanager
def reading(path: Path, what: str) -> Iterator[None]:
    """Turn whatever a library raises about a missing or damaged file into one message."""
    if not path.is_file():
        raise MeshcorrError(f"{path}: {'is a folder' if path.is_dir() else 'no such file'}; expected {what}")
    try:
        yield
    except (MeshcorrError, MemoryError):
        raise
    except Exception as error:
        raise MeshcorrError(f"{path}: is damaged, or is not {what} ({error})") from error
