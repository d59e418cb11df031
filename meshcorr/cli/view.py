"""`meshcorr view`."""

from pathlib import Path
from typing import Any

import click

from meshcorr.cli import options
from meshcorr.cli.display import run_matching
from meshcorr.core.views import SUBJECTS, UP_AXES


@click.command()
@click.argument("meshes", metavar="[MESH]...", nargs=-1, type=options.PATH)
@click.option("--screenshot", metavar="FILE", type=options.PATH, help="Write a .png and open no window.")
@click.option("--save-pins", metavar="FILE", type=options.PATH, help="Click pairs of points, and write them as a .csv.")
@click.option("--show", type=click.Choice(SUBJECTS), help="What to paint.  [default: colors; texture for one mesh]")
@click.option(
    "--map", "maps", metavar="MAP", type=options.PATH, multiple=True, help="To the last MESH: one for each other."
)
@click.option(
    "--true-map", "true_maps", metavar="MAP", type=options.PATH, multiple=True, help="Likewise, for --show error."
)
@options.truth
@click.option("--vertex", metavar="N", type=int, help="Show the polar patch of this vertex, counting from 0.")
@options.texture_dirs
@options.matching
@options.index_base
@click.option("--up", type=click.Choice(UP_AXES), help="The last MESH's upward axis.  [default: found from its shape]")
@click.option("--turn", metavar="DEGREES", type=float, default=0, help="About the vertical; 180 shows the backs.")
@click.option("--size", metavar="WIDTH HEIGHT", type=(int, int), help="In pixels.  [default: what suits the meshes]")
@options.device
@options.overwrite
def view(meshes: tuple[Path, ...], screenshot: Path | None, **choices: Any) -> None:
    """Show meshes with corresponding points in one colour, or textures, errors, confidence, patches or kernels.

    Each MESH corresponds to the last: by --map, by having its triangles, or by being matched as by `meshcorr match`.
    In the window, drag to turn the meshes, click a point to see its match, and press q to leave.
    With --save-pins, click a point on each of two meshes to pin them together, and press u to undo.

    \b
    Example:
      meshcorr view scan.ply hero.obj
      meshcorr view scan.ply hero.obj --show texture --screenshot textured.png
      meshcorr view scan.ply hero.obj --save-pins pins.csv
      meshcorr view a.ply b.ply --map a_to_b.txt --show error --screenshot error.png
      meshcorr view --show kernels --model monet.model --screenshot kernels.png
    """
    if not meshes and choices["show"] != "kernels":
        raise click.UsageError("give a MESH or more, or --show kernels")
    from meshcorr.workflows import view as run

    run_matching(run, screenshot or choices["save_pins"] or "", False, meshes, screenshot, **choices)
