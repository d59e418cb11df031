"""Maps as text, NumPy, MATLAB and HDF5 files.

The plain formats cannot say which meshes they belong to, so that goes into a JSON sidecar.
"""

import hashlib
import io
import json
import os
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import scipy

from meshcorr.core.arrays import Ints
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.maps import MeshIdentity, PointMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.points import UNMATCHED, FacePoints
from meshcorr.core.settings import MAP_FORMATS
from meshcorr.core.surface import side_lengths
from meshcorr.core.verdict import Verdict
from meshcorr.formats.maps.index_lists import as_index_list, read_index_list
from meshcorr.formats.meshes.isolation import read_in_child
from meshcorr.formats.npy import read_array
from meshcorr.formats.output import write_files
from meshcorr.formats.stored.versions import check_stamp, reading, stamp
from meshcorr.geometry.numbering import is_numbered_as

_INDEX_BASES = {".txt": 0, ".npy": 0, ".h5": 0, ".mat": 1, ".vts": 1}


def map_files(path: Path) -> list[Path]:
    """The files that writing a map to `path` makes."""
    if path.suffix.lower()[1:] not in MAP_FORMATS:
        raise MeshcorrError(f"{path}: a map's name must end in one of .{', .'.join(MAP_FORMATS)}")
    return [path] if path.suffix.lower() == ".h5" else [path, _sidecar(path)]


def write_map(point_map: PointMap, path: Path) -> None:
    suffix, buffer = path.suffix.lower(), io.BytesIO()
    sidecars = map_files(path)[1:]
    meshes = {role: asdict(mesh) for role in ("source", "target") if (mesh := getattr(point_map, role))}
    values = point_map.vertices + _INDEX_BASES[suffix]
    is_mirrored = bool(point_map.is_mirrored or any(verdict.mirrored for verdict in point_map.verdicts))
    if suffix == ".h5":
        from meshcorr.formats.stored.hdf5 import new_file, set_attributes, store  # plain maps do without h5py

        with new_file(buffer, "map") as file:
            verdicts = json.dumps([one.without_folders().to_json() for one in point_map.verdicts], default=float)
            set_attributes(file, {"meshes": json.dumps(meshes), "mirrored": is_mirrored, "verdicts": verdicts})
            store(file, "vertices", values)
            if point_map.points is not None:
                store(file, "faces", point_map.points.faces)
                store(file, "barycentric", point_map.points.barycentric)
            if point_map.confidence is not None:
                store(file, "confidence", point_map.confidence)
    elif suffix == ".npy":
        np.save(buffer, values)
    elif suffix == ".mat":
        scipy.io.savemat(buffer, {"map": values.astype(np.float64)}, oned_as="column")
    else:
        buffer.write("".join(f"{value}\n" for value in values.tolist()).encode())
    header = stamp("map") | {"meshes": meshes, "mirrored": is_mirrored, "digest": _digest(values)}
    write_files({path: buffer.getvalue()} | dict.fromkeys(sidecars, json.dumps(header, indent=1).encode()))


def is_result(path: Path) -> bool:
    """Whether meshcorr wrote this plain map."""
    return _sidecar(path).exists()


def read_map(path: Path, source: Mesh, target: Mesh, index_base: int | None = None) -> PointMap:
    """Read a map from `source` to `target`, and make sure that it is one.

    `index_base` is for other tools' files: the base of a map that meshcorr wrote is known.
    """
    with reading(path, "a map"):
        values, header = _read_values(path, source)
        made_for = {role: MeshIdentity(**fields) for role, fields in header.get("meshes", {}).items()}
        is_mirrored = bool(header.get("mirrored"))
    if made_for:
        index_base = _INDEX_BASES.get(path.suffix.lower())
    elif index_base is None:
        index_base = _infer_base(path, values, source, target)
    vertices = values - (index_base or 0)
    point_map = PointMap(vertices, made_for.get("source"), made_for.get("target"), is_mirrored=is_mirrored)
    check_map(point_map, source, target, str(path))
    return _with_details(point_map, path, source, target) if path.suffix.lower() == ".h5" else point_map


def as_map(
    point_map: PointMap | str | os.PathLike[str], source: Mesh, target: Mesh, index_base: int | None
) -> PointMap:
    if not isinstance(point_map, PointMap):
        return read_map(Path(point_map), source, target, index_base)
    check_map(point_map, source, target, "the map")
    return agreeing_on_unmatched(point_map)


def _with_details(point_map: PointMap, path: Path, source: Mesh, target: Mesh) -> PointMap:
    """Add what only an HDF5 map holds."""
    from meshcorr.formats.stored.hdf5 import load, opened

    with opened(path, "map", "a map") as file:
        count, stored = len(point_map.vertices), json.loads(file.attrs.get("verdicts", "[]"))
        # The source's comes first, but either may be missing. They are named as the meshes are now.
        has_source = len(stored) != 1 or (point_map.source and point_map.source.name == stored[0]["mesh"])
        verdicts = (
            Verdict.from_json(fields, mesh.name)
            for fields, mesh in zip(stored, (source, target) if has_source else (target,), strict=False)
        )
        point_map = replace(point_map, verdicts=tuple(verdicts))
        if "confidence" in file:
            point_map = replace(point_map, confidence=load(file, "confidence").reshape(count))
        # Face numbers, unlike vertex numbers, may change when the target is saved in another format.
        if "faces" in file and point_map.target and _has_same_faces(point_map.target, target):
            points = FacePoints(load(file, "faces").reshape(count), load(file, "barycentric").reshape(count, 3))
            is_outside = (points.faces < UNMATCHED) | (points.faces >= len(target.faces))
            if is_outside.any() or not np.isfinite(points.barycentric[points.faces != UNMATCHED]).all():
                raise ValueError("it has points outside the target")
            point_map = replace(point_map, points=points)
    return agreeing_on_unmatched(point_map)


def agreeing_on_unmatched(point_map: PointMap) -> PointMap:
    """A row that either its vertex or its face marks as unmatched is so in both, and has no confidence."""
    points, confidence = point_map.points, point_map.confidence
    is_lost = (point_map.vertices == UNMATCHED) | (points is not None and points.faces == UNMATCHED)
    if not is_lost.any():
        return point_map
    if points is not None:
        points = FacePoints(
            np.where(is_lost, UNMATCHED, points.faces), np.where(is_lost[:, None], 1 / 3, points.barycentric)
        )
    return replace(
        point_map,
        vertices=np.where(is_lost, UNMATCHED, point_map.vertices),
        points=points,
        confidence=None if confidence is None else np.where(is_lost, 0, confidence),
    )


def _has_same_faces(made_for: MeshIdentity, mesh: Mesh) -> bool:
    """A cloud may also be triangulated in another way than when the map was made."""
    if made_for.geometry != mesh.fingerprint:
        return False
    return not mesh.is_cloud or made_for.cloud_faces == MeshIdentity.of(mesh).cloud_faces


def check_map(point_map: PointMap, source: Mesh, target: Mesh, name: str) -> None:
    """Refuse a map that does not go from `source` to `target`."""
    rows, columns = len(source.vertices), len(target.vertices)
    values, made_from, made_to = point_map.vertices, point_map.source, point_map.target
    direction = f"expected a map from {source.name} to {target.name}"
    if made_from and made_to and made_from.geometry != made_to.geometry:
        is_reversed = source.fingerprint == made_to.geometry or target.fingerprint == made_from.geometry
        if is_reversed and source.fingerprint != made_from.geometry and target.fingerprint != made_to.geometry:
            raise MeshcorrError(f"{name}: goes from {made_from.name} to {made_to.name}, the other way; {direction}")
    if len(values) != rows:
        hint = ", so it may be the wrong way round" if len(values) == columns else ""
        if made_from and made_to and made_to.geometry == target.fingerprint:
            hint = f", as it was made for {made_from.name}"
        raise MeshcorrError(f"{name}: has {len(values)} rows but {source.name} has {rows} vertices{hint}; {direction}")
    for made_for, mesh in ((made_from, source), (made_to, target)):
        if made_for and not is_numbered_as(mesh, made_for):
            if made_for.triangles == MeshIdentity.of(mesh).triangles:
                raise MeshcorrError(
                    f"{name}: was made for {made_for.name}, and {mesh.name} has other positions; as it is unwelded or "
                    "a grid, it may have the same faces by accident. Match this very mesh"
                )
            parts = "points" if made_for.cloud_faces and mesh.is_cloud else "triangles"
            raise MeshcorrError(f"{name}: was made for {made_for.name}, whose {parts} are not those of {mesh.name}")
    if (outside := (values < UNMATCHED) | (values >= columns)).any():
        raise MeshcorrError(
            f"{name}: row {outside.argmax() + 1} points outside the {columns} vertices of {target.name}, "
            f"at vertex {values[outside][0]}; check the meshes and --index-base"
        )
    if (values == UNMATCHED).all():
        raise MeshcorrError(f"{name}: matches no vertex")


def _read_values(path: Path, source: Mesh) -> tuple[Ints, dict[str, Any]]:
    """The numbers as stored, and what was recorded about them, if anything."""
    suffix = path.suffix.lower()
    if suffix == ".h5":
        from meshcorr.formats.stored.hdf5 import load, opened

        with opened(path, "map", "a map") as file:
            header = {"meshes": json.loads(file.attrs["meshes"]), "mirrored": file.attrs.get("mirrored")}
            return as_index_list(load(file, "vertices"), path), header
    if suffix == ".npy":
        values = as_index_list(read_array(path, "a map"), path)
    elif suffix == ".mat":
        try:
            arrays = read_in_child("mat_child.py", path.read_bytes())
        except MeshcorrError as error:
            raise MeshcorrError(f"{path}: {error}") from error
        if "map" not in arrays and len(arrays) != 1:
            raise MeshcorrError(f"{path}: holds {', '.join(arrays) or 'nothing'}; expected one array, or one named map")
        values = as_index_list(arrays["map"] if "map" in arrays else next(iter(arrays.values())), path)
    else:
        values = read_index_list(path)
    return values, _read_sidecar(path, values, source) if is_result(path) else {}


def _read_sidecar(path: Path, values: Ints, source: Mesh) -> dict[str, Any]:
    """Empty if it is another program's, or is left over from a map of another mesh."""
    sidecar = _sidecar(path)
    with reading(sidecar, "a map's sidecar"):
        header = json.loads(sidecar.read_bytes())
        if header.get("format") != stamp("map")["format"]:
            return {}
        check_stamp(header, "map", sidecar)
        if header["digest"] == _digest(values):
            return header
        made_from = header["meshes"].get("source")
        if made_from and MeshIdentity(**made_from).triangles != MeshIdentity.of(source).triangles:
            return {}
    raise MeshcorrError(
        f"{path}: is damaged, or was changed after meshcorr wrote it; if that was on purpose, delete {sidecar.name}"
    )


def _infer_base(path: Path, values: Ints, source: Mesh, target: Mesh) -> int:
    usual = _INDEX_BASES.get(path.suffix.lower())
    has_zero, has_count = (values <= 0).any(), (values == len(target.vertices)).any()
    if usual is None:
        is_in_doubt = has_zero == has_count
    elif usual == 1:  # a 0 means no match; but it is as likely that a Python script wrote the file
        is_in_doubt = has_zero and not has_count
    else:
        is_in_doubt = not has_zero and _is_smoother_from_one(values, source, target)
    if is_in_doubt:
        raise MeshcorrError(f"{path}: does not show whether it counts from 0 or from 1; pass --index-base")
    return int(has_count) if usual is None else usual


def _is_smoother_from_one(values: Ints, source: Mesh, target: Mesh) -> bool:
    """Read with the wrong base, a map lands on the next vertex in the file, which is often somewhere else."""
    if len(values) != len(source.vertices) or values.max() >= len(target.vertices):
        return False  # `check_map` has the better message
    from_zero, from_one = (side_lengths(target.vertices[values - base], source.faces).mean() for base in (0, 1))
    return bool(from_one < 0.9 * from_zero)


def _sidecar(path: Path) -> Path:
    return path.with_name(f"{path.name}.json")


def _digest(values: Ints) -> str:
    return hashlib.sha256(values.astype("<i8").tobytes()).hexdigest()[:32]
