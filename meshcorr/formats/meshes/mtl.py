"""Wavefront MTL, the materials of an OBJ file."""

import codecs
import math
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from meshcorr.core.mesh import Material, TextureSlot, Wrap
from meshcorr.formats.meshes.limits import DESCRIPTION_BYTES, read_side_file
from meshcorr.formats.meshes.side_files import SideFiles, find_file

# Where two statements fill one slot, the later of this list wins. Exporters put normal maps under map_Bump.
_SLOTS: dict[bytes, TextureSlot] = {
    b"map_kd": "base_color",
    b"map_bump": "normal",
    b"map_kn": "normal",
    b"norm": "normal",
    b"map_pr": "roughness",
    b"map_pm": "metallic",
    b"map_ao": "occlusion",
    b"map_ke": "emissive",
    b"map_d": "opacity",
}
_NUMBER = rb"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?(?!\S)"
_MAP_OPTION = re.compile(
    rb"-(?:(o|s|t|mm|bm|boost|texres)((?:\s+" + _NUMBER + rb"){1,3})"
    rb"|(?:blendu|blendv|cc|clamp|imfchan|type|colorspace)\s+\S+)\s+"
)


@dataclass(frozen=True)
class Definition:
    """One `newmtl` block, with no image loaded yet."""

    folder: Path
    statements: dict[bytes, bytes] = field(default_factory=dict)

    def material(self, name: str, mesh_folder: Path, side_files: SideFiles) -> Material:
        files = {slot: _split_map(self.statements[key])[0] for key, slot in _SLOTS.items() if self.statements.get(key)}
        found = {slot: side_files.texture(file, self.folder, mesh_folder) for slot, file in files.items()}
        textures = {slot: image for slot, image in found.items() if image}
        color = self._factor(b"kd", "base_color" in files) or [1.0]
        opacity = self._factor(b"d", False) or [1.0]  # Tr is left out: exporters disagree on its sense
        red, green, blue, alpha = (min(max(value, 0.0), 1.0) for value in [*(color * 3)[:3], opacity[0]])
        has_own_alpha = "opacity" in textures and textures["opacity"] == textures.get("base_color")
        if has_own_alpha:
            del textures["opacity"]
        wrap: Wrap = "clamp" if re.search(rb"-clamp\s+on\s", self.statements.get(b"map_kd", b"")) else "repeat"
        return Material(
            name,
            (red, green, blue, alpha),
            textures,
            metallic=next(iter(self._factor(b"pm", "metallic" in files)), None),
            roughness=[*self._factor(b"pr", "roughness" in files), 1.0][0],
            emissive=tuple(self._factor(b"ke", "emissive" in files) * 3)[:3] or None,
            normal_scale=[*_split_map(self.statements.get(b"map_bump", b""))[1].get(b"bm", []), 1.0][0],
            alpha_mode="blend" if has_own_alpha else None,
            wrap=(wrap, wrap),
        )

    def _factor(self, keyword: bytes, has_map: bool) -> list[float]:
        """Empty if there is none. Maya and others write zeros for a factor that a map replaces."""
        values = _numbers(self.statements.get(keyword, b""))
        return [] if has_map and not any(values) else values

    def uv_transform(self) -> tuple[list[float], list[float]]:
        """The scale and then the offset that the colour map applies to UVs."""
        options = _split_map(self.statements.get(b"map_kd", b""))[1]
        return [*options.get(b"s", []), 1.0, 1.0][:2], [*options.get(b"o", []), 0.0, 0.0][:2]


def read_libraries(lines: list[bytes], folder: Path, side_files: SideFiles) -> dict[bytes, Definition]:
    """The materials, by name, of the files that these `mtllib` lines name."""
    libraries: dict[Path, Path] = {}
    for line in dict.fromkeys(map(os.fsdecode, lines)):
        # A line holds one name, which may have spaces, or several names.
        names = [line] if find_file(line, folder) else re.split(r"(?i)(?<=\.mtl)\"?\s+", line)
        for name in names:
            if name.startswith("#"):
                break
            if path := find_file(name, folder):
                libraries.setdefault(path.resolve(), path)
            else:
                side_files.missing.append(name)
    side_files.found += libraries.values()
    # Backwards, so that the first definition of a name wins.
    return {name: one for path in reversed(libraries.values()) for name, one in _read_library(path).items()}


def _read_library(path: Path) -> dict[bytes, Definition]:
    definitions: dict[bytes, Definition] = {}
    current = Definition(path.parent)
    for line in read_side_file(path, DESCRIPTION_BYTES).removeprefix(codecs.BOM_UTF8).splitlines():
        keyword, value, *_ = [*line.strip().split(maxsplit=1), b"", b""]
        if keyword.lower() == b"newmtl":
            current = definitions[value] = Definition(path.parent)
        else:
            current.statements[keyword.lower()] = value
    return definitions


def _split_map(statement: bytes) -> tuple[str, dict[bytes, list[float]]]:
    """A map's file name, and those of the options before it that are numbers."""
    options, start = {}, 0
    while option := _MAP_OPTION.match(statement, start):
        if option[1]:
            options[option[1]] = _numbers(option[2])
        start = option.end()
    # Only what follows a whole file name is a comment or a late option: names may hold `#` and `-`.
    return os.fsdecode(re.sub(rb"(\.[A-Za-z]{3,4}\"?)\s+(?:#|-bm\s).*", rb"\1", statement[start:])), options


def _numbers(text: bytes) -> list[float]:
    numbers = [float(word) for word in text.split(b"#")[0].split() if re.fullmatch(_NUMBER, word)]
    return numbers if all(map(math.isfinite, numbers)) else []
