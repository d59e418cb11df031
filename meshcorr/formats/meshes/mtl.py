"""Wavefront MTL, the materials of an OBJ file."""

import codecs
import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from meshcorr.core.mesh import Material, Texture, TextureSlot, Wrap
from meshcorr.formats.meshes.limits import DESCRIPTION_BYTES, read_side_file
from meshcorr.formats.meshes.materials import with_packed_maps
from meshcorr.formats.meshes.side_files import SideFiles, file_name

# Where two statements fill one slot, the earlier of this list wins. Exporters put normal maps under either bump.
_SLOTS: dict[bytes, TextureSlot] = {
    b"map_kd": "base_color",
    b"norm": "normal",
    b"map_kn": "normal",
    b"map_bump": "normal",
    b"bump": "normal",
    b"map_pr": "roughness",
    b"map_ns": "roughness",
    b"map_pm": "metallic",
    b"map_refl": "metallic",
    b"refl": "metallic",
    b"map_ao": "occlusion",
    b"map_ke": "emissive",
    b"map_d": "opacity",
}
_BUMPS = (b"map_bump", b"bump")
# Blender keeps roughness and metalness in these. By the specification they are glossiness and the surroundings.
_BORROWED = (b"map_ns", b"map_refl", b"refl")
_NOT_BORROWED = re.compile(rb"(?i)-type\s|gloss|shin|spec|\.hdr|\.exr")
_MAP_KEYWORD = re.compile(rb"map_\w+|bump|disp|decal|refl|norm")
_NUMBER = rb"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?(?!\S)"
_MAP_OPTION = re.compile(
    rb"-(?:(o|s|t|mm|bm|boost|texres)((?:\s+" + _NUMBER + rb"){1,3})"
    rb"|(?:blendu|blendv|cc|clamp|imfchan|type|colorspace)\s+\S+)\s+"
)


class _Map(NamedTuple):
    file: str
    options: dict[bytes, list[float]]
    """Those that are numbers."""

    @property
    def uv_transform(self) -> tuple[list[float], list[float]]:
        return [*self.options.get(b"s", []), 1.0, 1.0][:2], [*self.options.get(b"o", []), 0.0, 0.0][:2]


@dataclass(frozen=True)
class Definition:
    """One `newmtl` block, with no image loaded yet."""

    folder: Path
    exporter: bytes = b""
    """The first line of its library, in lower case."""
    statements: dict[bytes, bytes] = field(default_factory=dict)

    def material(self, name: str, side_files: SideFiles) -> Material:
        maps, chosen = self._maps(), self._chosen()
        textures: dict[TextureSlot, Texture] = {}
        for slot, key in chosen.items():
            # Downloads often lack the lesser maps that their library names, and are of use without them.
            is_needed = key not in (b"bump", *_BORROWED)
            if texture := side_files.texture(maps[key].file, self.folder, is_needed=is_needed):
                textures[slot] = texture
            elif not is_needed:
                chosen = {other: its for other, its in chosen.items() if other != slot}
        kept = {maps[key].file for key in chosen.values()}
        color = self._factor(b"kd", "base_color" in chosen) or [1.0]
        opacity = self._factor(b"d", False) or [1.0]  # Tr is left out: exporters disagree on its sense
        red, green, blue, alpha = (min(max(value, 0.0), 1.0) for value in [*(color * 3)[:3], opacity[0]])
        wrap: Wrap = "clamp" if re.search(rb"-clamp\s+on\s", self.statements.get(b"map_kd", b"")) else "repeat"
        bump = next((maps[key] for key in _BUMPS if key in maps), _Map("", {}))
        material = Material(
            name,
            (red, green, blue, alpha),
            textures,
            metallic=self._metallic(chosen.get("metallic")),
            roughness=self._roughness(chosen.get("roughness")),
            emissive=tuple(self._factor(b"ke", "emissive" in chosen) * 3)[:3] or None,
            normal_scale=[*bump.options.get(b"bm", []), 1.0][0],
            wrap=(wrap, wrap),
            # Some exporters write illum 0 on anything, so it counts only for a picture with nothing to be lit by.
            unlit=self._factor(b"illum", False) == [0] and set(chosen) - {"opacity"} == {"base_color"},
            may_hold_heights=chosen.get("normal") in _BUMPS,
            left_out=tuple(f"{one.file} ({key.decode()})" for key, one in maps.items() if one.file not in kept),
        )
        return with_packed_maps(material)

    def uv_transform(self) -> tuple[list[float], list[float]]:
        """The scale and then the offset that its maps apply to UVs."""
        return self._maps().get(next(iter(self._chosen().values()), b""), _Map("", {})).uv_transform

    def _maps(self) -> dict[bytes, _Map]:
        return {key: _split_map(text) for key, text in self.statements.items() if text and _MAP_KEYWORD.fullmatch(key)}

    def _chosen(self) -> dict[TextureSlot, bytes]:
        """The statement that fills each slot. A mesh has one set of UVs, so all must lie like the first."""
        maps, chosen = self._maps(), dict[TextureSlot, bytes]()
        for key in (key for key in _SLOTS if key in maps):
            if key in _BORROWED and not self._is_blenders(key):
                continue
            if maps[key].uv_transform == maps[next(iter(chosen.values()), key)].uv_transform:
                chosen.setdefault(_SLOTS[key], key)
        return chosen

    def _is_blenders(self, key: bytes) -> bool:
        """Whether a borrowed statement has Blender's meaning, as in most files, which need not name their exporter."""
        statement = re.sub(rb"\S*[/\\]", b"", self.statements[key])
        return b"blender" in self.exporter or not (b"3ds max" in self.exporter or _NOT_BORROWED.search(statement))

    def _roughness(self, key: bytes | None) -> float:
        stated = self._factor(b"pr", key is not None) if key not in _BORROWED else []
        if not stated and not key and b"blender" in self.exporter and (exponent := self._factor(b"ns", False)):
            return 1 - math.sqrt(min(max(exponent[0] / 1000, 0), 1))
        return [*stated, 1.0][0]

    def _metallic(self, key: bytes | None) -> float | None:
        stated = self._factor(b"pm", key is not None) if key not in _BORROWED else []
        if not stated and not key and b"blender" in self.exporter and self._factor(b"illum", False) in ([3], [6]):
            stated = self._factor(b"ka", False)
        return next(iter(stated), None)

    def _factor(self, keyword: bytes, has_map: bool) -> list[float]:
        """Empty if there is none. For a factor that a map replaces, Maya writes zeros and Blender its unused value."""
        values = _numbers(self.statements.get(keyword, b""))
        return [] if has_map and (not any(values) or b"blender" in self.exporter) else values


def read_libraries(lines: list[bytes], side_files: SideFiles) -> dict[bytes, Definition]:
    """The materials, by name, of the files that these `mtllib` lines name."""
    libraries: dict[Path, Path] = {}
    for line in dict.fromkeys(map(file_name, lines)):
        # A line holds one name, which may have spaces, or several names.
        for name in re.split(r"(?i)(?<=\.mtl)\"?\s+", line):
            if name.startswith("#"):
                break
            if path := side_files.find(name):
                libraries.setdefault(path.resolve(), path)
            else:
                side_files.missing.append(name)
    side_files.found += libraries.values()
    # Backwards, so that the first definition of a name wins.
    return {name: one for path in reversed(libraries.values()) for name, one in _read_library(path).items()}


def _read_library(path: Path) -> dict[bytes, Definition]:
    lines = read_side_file(path, DESCRIPTION_BYTES).removeprefix(codecs.BOM_UTF8).lstrip().splitlines()
    exporter = lines[0].lower() if lines and lines[0].startswith(b"#") else b""
    definitions: dict[bytes, Definition] = {}
    current = Definition(path.parent)
    for line in lines:
        keyword, value, *_ = [*line.strip().split(maxsplit=1), b"", b""]
        if keyword.lower() == b"newmtl":
            current = definitions[value] = Definition(path.parent, exporter)
        else:
            current.statements[keyword.lower()] = value
    return definitions


def _split_map(statement: bytes) -> _Map:
    options, start = {}, 0
    while option := _MAP_OPTION.match(statement, start):
        if option[1]:
            options[option[1]] = _numbers(option[2])
        start = option.end()
    # Only what follows a whole file name is a comment or a late option: names may hold `#` and `-`.
    name = re.sub(rb"(\.[A-Za-z]{3,4}\"?)\s+(?:#|-bm\s).*", rb"\1", statement[start:])
    return _Map(file_name(name), options)


def _numbers(text: bytes) -> list[float]:
    numbers = [float(word) for word in text.split(b"#")[0].split() if re.fullmatch(_NUMBER, word)]
    return numbers if all(map(math.isfinite, numbers)) else []
