"""Finding the files that a mesh names, as they were named on another machine, in folders that the user handed over."""

import io
import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Texture
from meshcorr.formats.meshes import limits
from meshcorr.formats.meshes.image_files import image_suffixes, read_image

_REMOTE = re.compile(r"//|/\?\?/|[A-Za-z][\w+.-]+:")  # a network share, Windows' path to any device, or a URL
# Not `images`, `pictures` or `maps`: beside a download folder, those are the user's own.
_TEXTURE_FOLDER = re.compile(r"(?i).*texture.*|tex|materials?|sourceimages")
_LONGEST_PATH = 4096
_MOST_PARTS = 6  # of another machine's path, counted from its end, that may still hold here


class SideFiles:
    """Finds a mesh's files, loads each of its images once, and lists what could not be had.

    What a mesh names ends up in outputs, so a file must lie, once links are followed, in or below the mesh's own
    folder, a texture folder next to that, or one of `texture_dirs`.
    """

    def __init__(self, mesh_path: Path, texture_dirs: Sequence[Path] = ()) -> None:
        for folder in texture_dirs:
            if not folder.is_dir():
                raise MeshcorrError(f"--texture-dir {folder} is not a folder")
        self.missing: list[str] = []
        self.outside: dict[str, Path] = {}
        """Where a name led, if that was to a file in another folder."""
        self.found: list[Path] = []
        self._mesh_path, self._texture_dirs = mesh_path, texture_dirs
        self._textures: dict[Path, Texture | None] = {}
        self._image_bytes = 0
        self._names_in = cache(_names_in)

    def find(self, name: str, folder: Path | None = None) -> Path | None:
        """The regular file `name`, as written in a file of `folder`, with either slash and in any letter case."""
        text = name.strip('"').replace("\\", "/")
        if len(text) > _LONGEST_PATH:
            return None
        starts = list(dict.fromkeys([folder or self._mesh_path.parent, self._mesh_path.parent]))
        for path in () if _REMOTE.match(text) else self._files(starts, [Path(text).parts]):
            if self._is_handed_over(path):
                return path
            self.outside[name] = path.resolve()
            if not Path(text).is_absolute():  # it is the very file that was meant, and a namesake would be another
                return None
        parts = [part for part in text.split("/") if part not in ("", ".", "..")][-_MOST_PARTS:]
        for path in self._files([*starts, *self._texture_folders], [parts[first:] for first in range(len(parts))]):
            if self._is_handed_over(path):
                return path
            self.outside.setdefault(name, path.resolve())
        return None

    def texture(self, name: str, folder: Path | None = None, *, is_needed: bool = True) -> Texture | None:
        """The image called `name`. Any other file counts as missing: its bytes would end up in what is written."""
        texture = None
        if path := self.find(name, folder):
            if (target := path.resolve()) not in self._textures:
                self._textures[target] = self._counted(read_image(path))
                self.found.append(path)
            texture = self._textures[target]
        if texture is None and is_needed:
            self.missing.append(name)
        return texture

    def embedded_texture(self, stem: str, data: bytes, suffix: str = "") -> Texture | None:
        """`data` as a texture, if it is an image."""
        if suffixes := image_suffixes(io.BytesIO(data), stem + suffix):
            return self._counted(Texture(stem + suffixes[0], data))
        self.missing.append(f"{stem} (embedded, in an image format that is not read)")
        return None

    def _counted(self, texture: Texture | None) -> Texture | None:
        self._image_bytes += len(texture.data) if texture else 0
        limits.BYTES.check(self._image_bytes, "its images have at least")
        return texture

    def _files(self, folders: Sequence[Path], names: Sequence[Sequence[str]]) -> Iterator[Path]:
        """Those that exist, by name and then by folder. Each name is given as its parts."""
        for parts in names:
            for path in folders:
                for part in parts:
                    is_there = os.path.lexists(path / part)
                    path /= part if is_there else self._names_in(path).get(_folded(part), part)
                if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on overlong names and closed folders)
                    yield path

    @cached_property
    def _homes(self) -> list[Path]:
        """The mesh's folder, and that of the file itself if the mesh is a link."""
        return list(dict.fromkeys([self._mesh_path.parent.resolve(), self._mesh_path.resolve().parent]))

    @cached_property
    def _texture_folders(self) -> list[Path]:
        """Those that were given, those within the mesh's folder, and those next to it."""
        own = f"{_folded(self._mesh_path.stem)}.fbm"  # where FBX exporters put images
        near = [
            parent / name
            for home in self._homes
            for parent in (home, home.parent)
            for folded, name in self._names_in(parent).items()
            if _TEXTURE_FOLDER.fullmatch(folded) or folded == own
        ]
        return [*(folder.resolve() for folder in self._texture_dirs), *self._homes, *near]

    def _is_handed_over(self, path: Path) -> bool:
        """Folders that were found by name are not resolved, so a link of such a name opens no other folder."""
        target = path.resolve()
        return any(map(target.is_relative_to, self._homes)) or any(map(target.is_relative_to, self._texture_folders))


def file_name(text: bytes) -> str:
    """A name as a mesh gives it. Bytes that are not UTF-8 are kept, for the message or a file of just that name."""
    return text.decode(errors="surrogateescape")


def namesake(path: Path) -> Path | None:
    """The regular file `path`, with its name in any letter case."""
    if not path.exists():
        path = path.with_name(_names_in(path.parent).get(_folded(path.name), path.name))
    return path if path.is_file() else None


def _names_in(folder: Path) -> dict[str, str]:
    try:
        return {_folded(name): name for name in sorted(os.listdir(folder), reverse=True)}  # noqa: PTH208
    except (OSError, ValueError):  # no such folder
        return {}


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()  # macOS stores an accent apart from its letter
