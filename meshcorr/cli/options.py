"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path

import click
from click.core import ParameterSource

from meshcorr.core.settings import (
    AUTOMATIC_MODELS,
    DEVICES,
    MAP_FORMATS,
    METHODS,
    MIRRORS,
    REFINEMENTS,
    SHIPPED_MODEL,
    TRUTHS,
)

PATH = click.Path(readable=False, path_type=Path)
"""Unchecked: a missing or unreadable file is bad data, and the workflow names the cause."""

device = click.option(
    "--device",
    type=click.Choice(DEVICES),
    default="auto",
    help="auto takes a GPU for work that is long enough to gain by it.",
)
texture_dirs = click.option(
    "--texture-dir",
    "texture_dirs",
    metavar="DIR",
    type=PATH,
    multiple=True,
    help="Also let meshes take materials and images from this folder, besides their own. May be repeated.",
)
overwrite = click.option("--overwrite", is_flag=True, help="Replace an existing result. Inputs are never replaced.")
model = click.option(
    "--model",
    metavar="MODEL",
    help=f"One of {', '.join(AUTOMATIC_MODELS)}, or a file from `meshcorr train`. Without it, two meshes get the "
    f"shipped model that explains both, and one alone gets {SHIPPED_MODEL}.",
)
method = click.option(
    "--method",
    type=click.Choice(METHODS),
    default="auto",
    help="spectral needs no model; auto takes it where no shipped model explains both meshes.",
)
landmarks = click.option(
    "--landmarks",
    metavar="FILE",
    type=PATH,
    help="Pins: on each line a vertex number (from 0) or x y z on MESH, then the same on the other mesh.",
)
mirror = click.option(
    "--mirror",
    type=click.Choice(MIRRORS),
    default="no",
    help="Match MESH's mirror image, as for a left bone to a right one; auto does if that fits clearly better.",
)
scale = click.option(
    "--scale",
    type=click.FloatRange(0, min_open=True),
    metavar="LENGTH",
    help="For a part: the square root of the whole's area in MESH's units; 1.35 m for an adult.  [default: solved]",
)
ignore = click.option(
    "--ignore", metavar="NAME", multiple=True, help="Leave this object or material out of the match, on either mesh."
)
keep_scenery = click.option(
    "--keep-scenery", is_flag=True, help="Match a floor, wall, plinth or second shape too, as part of the shape."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object, with every figure.")
out_dir = click.option("--out-dir", metavar="DIR", type=PATH, required=True, help="Gets <stem>.<format> for each MESH.")
map_format = click.option(
    "--format", type=click.Choice(MAP_FORMATS), default="txt", help="mat counts from 1, the others from 0."
)
refine = click.option(
    "--refine",
    type=click.Choice(REFINEMENTS),
    default="auto",
    help="How to improve the network's labels; auto is the model's best.",
)
index_base = click.option(
    "--index-base",
    type=click.IntRange(0, 1),
    metavar="0|1",
    help="What another tool's map counts from.  [default: 0 for .txt and .npy, 1 for .mat and .vts]",
)
truth = click.option(
    "--truth",
    type=click.Choice(TRUTHS),
    help="auto (the default) takes truth files or a shared numbering; identity asserts that vertex i is vertex i.",
)
jobs = click.option(
    "--jobs",
    type=click.IntRange(1),
    metavar="N",
    help="Meshes at a time, each in a process with its own memory.  [default: 1; on a cluster, one for each worker]",
)
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Compute on this Dask cluster, which you must trust.")


def workers(command: Callable[..., None]) -> Callable[..., None]:
    """The options of every command that can share its meshes among processes."""
    return jobs(scheduler(command))


def matching(command: Callable[..., None]) -> Callable[..., None]:
    """The options of every command that matches two meshes."""
    return model(method(landmarks(mirror(scale(refine(ignore(keep_scenery(command))))))))


def check_destination(output: Path | None, out_dir: Path | None, count: int) -> None:
    """Of a command that takes either -o or --out-dir."""
    if (output is None) == (out_dir is None):
        raise click.UsageError("give either -o for one result, or --out-dir for any number")
    if output and count > 1:
        raise click.UsageError(f"-o names one file, and there are {count} meshes; use --out-dir")
    if output and click.get_current_context().get_parameter_source("format") not in (None, ParameterSource.DEFAULT):
        raise click.UsageError("--format goes with --out-dir; with -o the extension picks the format")
