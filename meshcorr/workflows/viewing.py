"""`view`."""

import io
import math
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from meshcorr.core.device import choose_device
from meshcorr.core.errors import MatchRejected, MeshcorrError, printable, warn
from meshcorr.core.landmarks import PinPairs
from meshcorr.core.maps import PointMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.model import Model
from meshcorr.core.progress import Progress, silent, tracked
from meshcorr.core.settings import SHIPPED_MODEL, TRUTHS
from meshcorr.core.verdict import Report, once_each, unreported
from meshcorr.core.views import MOST_MESHES, PICTURE_SIDES, SUBJECTS, UP_AXES
from meshcorr.evaluate.figure import FIGURE_FORMATS
from meshcorr.formats.inputs import Folders, PathLike, as_list, as_mesh, as_model, as_sources, check_choice, paths_among
from meshcorr.formats.landmarks.pin_files import check_landmarks, pins_for
from meshcorr.formats.landmarks.pins import encode_pins
from meshcorr.formats.maps.files import as_map
from meshcorr.formats.output import check_outputs, write_files
from meshcorr.geometry.cleaning import clean
from meshcorr.matching.known_maps import KnownMaps
from meshcorr.matching.matcher import Matcher
from meshcorr.matching.options import MatchOptions
from meshcorr.matching.prepared import PreparedMesh
from meshcorr.view import rendering
from meshcorr.view.lineup import Lineup, Mapped, all_pins, check_vertex, own_looks, patch_of, with_pins
from meshcorr.view.orientation import turned
from meshcorr.view.pinning import Pin
from meshcorr.view.posing import upright
from meshcorr.view.scene import Posed, Scene, picture_scene
from meshcorr.view.true_maps import truth_between

Maps = PointMap | PathLike | Iterable[PointMap | PathLike]


def view(
    meshes: Mesh | PathLike | Iterable[Mesh | PathLike] = (),
    screenshot: PathLike | None = None,
    *,
    save_pins: PathLike | None = None,
    show: str | None = None,
    maps: Maps = (),
    true_maps: Maps = (),
    truth: str | None = None,
    vertex: int | None = None,
    model: Model | PathLike | None = None,
    index_base: int | None = None,
    texture_dirs: Folders = (),
    up: str | None = None,
    turn: float = 0,
    size: tuple[int, int] | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
    report: Report = unreported,
    **matching: Any,
) -> None:
    """Show `meshes` in a window until it is closed, or write a PNG of `size` (width, height) to `screenshot`.

    Each mesh but the last corresponds to the last: by its one of `maps`, by having the same triangles, or by being
    matched as `match` does. `show` is `colors`, `texture`, `error` or `confidence`; `patch`, for a `vertex` of one
    mesh; `kernels`, for a `model` and no mesh; or `pins`, for two meshes that are not matched. With `save_pins`, the
    pairs of points that are clicked on two meshes are written to that CSV file, after those of `landmarks`.
    """
    sources, maps, true_maps = as_sources(meshes), as_list(maps), as_list(true_maps)
    if show is None and save_pins is not None and not maps:
        show = "pins"
    show = show or ("patch" if vertex is not None else "texture" if len(sources) == 1 else "colors")
    options = MatchOptions(None if show in ("patch", "kernels") else model, **matching)
    options.check_beside_map(bool(maps))
    device, landmarks, steers_match = options.device, options.landmarks, options.steers
    _check_pinning(show, len(sources), save_pins, screenshot, maps)
    _check_request(show, len(sources), maps, true_maps, truth, vertex, steers_match)
    _check_picture(show, screenshot, up, turn, size)
    check_landmarks(landmarks, len(sources) - 1)
    loaded = [as_mesh(source, texture_dirs) for source in sources]
    inputs = [*paths_among(*sources, *maps, *true_maps, model), *options.files(sources)]
    inputs += [path for mesh in loaded for path in mesh.side_files]
    check_outputs(paths_among(screenshot, save_pins), inputs=inputs, overwrite=overwrite)
    if screenshot is None:
        rendering.check_display()

    if show == "kernels":
        _show_kernels(as_model(model or SHIPPED_MODEL), screenshot, size)
        return
    *others, target = map(PreparedMesh, loaded)

    def pose(one: PreparedMesh) -> Posed:
        posed = upright(one.mesh, up, device, one)
        return posed._replace(rotation=turned(posed.rotation, turn))

    if vertex is not None:
        check_vertex(target.mesh, vertex)
        settings = as_model(model or SHIPPED_MODEL).settings
        _present(patch_of(pose(target), vertex, settings), screenshot, size)
        return

    pins = pins_for(landmarks, others[0].mesh, target.mesh) if len(loaded) == 2 else None

    def present(scene: Scene, pair: Sequence[Posed]) -> None:
        if pins or save_pins is not None:
            scene = with_pins(scene, pair, pins, is_editable=save_pins is not None)
        if save_pins is None:
            _present(scene, screenshot, size)
        else:
            rendering.take_pins(scene, size, partial(_write_pins, Path(save_pins), pair, pins))

    def present_unmatched() -> None:
        pair = [pose(others[0]), pose(target)]
        present(own_looks(pair), pair)

    if show == "pins":
        present_unmatched()
        return

    def read(given: Sequence[PointMap | PathLike]) -> list[PointMap]:
        return [as_map(one, source.mesh, target.mesh, index_base) for one, source in zip(given, others, strict=False)]

    truths = []
    if show == "error":
        given: Sequence[PointMap | None] = read(true_maps) or [None] * len(others)
        truths = [truth_between(one, target, true, truth or "auto") for one, true in zip(others, given, strict=True)]
    matcher, report = Matcher(options), once_each(report)
    known = KnownMaps(target.mesh, options, None, None, len(others))

    def find(source: PreparedMesh) -> PointMap:
        # A shared numbering gives a map that has no error and no confidence, so those are of a real match.
        if show not in ("error", "confidence") and (point_map := known.find(source.mesh)):
            return point_map
        found = matcher.match(source, target, pins or pins_for(landmarks, source.mesh, target.mesh))
        found.tell(report)
        return found.point_map(source.mesh)

    def retarget(mesh: Mesh, textured: Mesh, point_map: PointMap) -> Mesh:
        from meshcorr.workflows.retargeting import retarget_texture  # it loads torch

        return retarget_texture(mesh, textured, point_map=point_map, device=device)

    try:
        point_maps = read(maps) or list(map(find, tracked(others, "Matching", progress)))
    except MatchRejected as refusal:
        if save_pins is None:
            raise
        warn(str(refusal))
        present_unmatched()
        return
    lineup = Lineup(list(map(Mapped, others, point_maps)), pose(target))
    scenes = {
        "colors": lineup.colors,
        "texture": lambda: lineup.textures(retarget, progress),
        "error": lambda: lineup.errors(truths),
        "confidence": lineup.confidences,
    }
    present(scenes[show](), lineup.posed)


def _write_pins(path: Path, pair: Sequence[Posed], given: PinPairs | None, clicked: list[Pin]) -> None:
    if not given and not clicked:
        raise MeshcorrError(f"{path}: is not written, as no pair was pinned; click a point on each mesh")
    write_files({path: encode_pins(*all_pins(pair, given, clicked))})


def _present(scene: Scene, screenshot: PathLike | None, size: tuple[int, int] | None) -> None:
    if screenshot is None:
        rendering.show(scene, size)
    else:
        write_files({Path(screenshot): rendering.screenshot(scene, size)})


def _show_kernels(model: Model, screenshot: PathLike | None, size: tuple[int, int] | None) -> None:
    from meshcorr.models.inference import build_labeler  # these load torch
    from meshcorr.view.kernels import draw_kernels, kernel_values

    layers = kernel_values(build_labeler(model, clean(model.labelled), choose_device("cpu")))
    if not layers:
        raise MeshcorrError(f"{model.name}: a {model.arch} network has no polar kernels to show")
    title = f"Kernels of {printable(Path(model.name).name)} ({model.arch}) at half their height"
    if screenshot is None:
        image = Image.open(io.BytesIO(draw_kernels(layers, title, "png", size))).convert("RGB")
        rendering.show(picture_scene(np.asarray(image)), image.size)
    else:
        write_files({Path(screenshot): draw_kernels(layers, title, Path(screenshot).suffix.lower()[1:], size)})


def _check_request(
    show: str,
    count: int,
    maps: Sequence[object],
    true_maps: Sequence[object],
    truth: str | None,
    vertex: int | None,
    steers_match: bool,
) -> None:
    """Refuse what cannot be shown, and options that would have no effect."""
    check_choice("--show", show, SUBJECTS)
    check_choice("--truth", truth or TRUTHS[0], TRUTHS)
    usual = 2 if show in ("error", "confidence") else 1, MOST_MESHES
    least, most = {"kernels": (0, 0), "patch": (1, 1), "pins": (2, 2)}.get(show, usual)
    if not least <= count <= most:
        wanted = ("no mesh", "one mesh", "two meshes")[most] if least == most else f"{least} to {most} meshes"
        raise MeshcorrError(f"--show {show} takes {wanted}, and was given {count}")
    if (show == "patch") != (vertex is not None):
        raise MeshcorrError("--show patch and --vertex go together")
    if show != "error" and (true_maps or truth):
        raise MeshcorrError("--true-map and --truth go with --show error")
    if true_maps and truth == "identity":
        raise MeshcorrError("give --true-map or --truth identity, not both")
    if count < 2 and (maps or steers_match):
        raise MeshcorrError("--map and the options of matching need two meshes or more")
    for option, given in (("--map", maps), ("--true-map", true_maps)):
        if given and len(given) != count - 1:
            raise MeshcorrError(f"{option} was given {len(given)} times; expected one for each mesh but the last")


def _check_pinning(
    show: str, count: int, save_pins: PathLike | None, screenshot: PathLike | None, maps: Sequence[object]
) -> None:
    if show == "pins" and maps:
        raise MeshcorrError("--show pins shows no map; leave out --map")
    if save_pins is not None and (count != 2 or screenshot is not None):
        raise MeshcorrError("--save-pins takes clicks on two meshes in a window; give two, and no --screenshot")
    if save_pins is not None and Path(save_pins).suffix.lower() != ".csv":
        raise MeshcorrError(f"{save_pins}: the name of a pins file must end in .csv")


def _check_picture(
    show: str, screenshot: PathLike | None, up: str | None, turn: float, size: tuple[int, int] | None
) -> None:
    check_choice("--up", up or UP_AXES[0], UP_AXES)
    formats = FIGURE_FORMATS if show == "kernels" else ("png",)
    if screenshot is not None and Path(screenshot).suffix.lower()[1:] not in formats:
        raise MeshcorrError(f"{screenshot}: the name of this picture must end in .{' or .'.join(formats)}")
    if not math.isfinite(turn):
        raise MeshcorrError(f"--turn is {turn}; expected an angle in degrees")
    least, most = PICTURE_SIDES
    if size is not None and not least <= min(size) <= max(size) <= most:
        raise MeshcorrError(f"--size is {size[0]} by {size[1]}; each side must be {least} to {most} pixels")
