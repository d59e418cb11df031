"""`meshcorr preprocess`."""

from pathlib import Path

import click

from meshcorr.cli import options
from meshcorr.cli.display import showing_progress
from meshcorr.core.settings import ShapeSettings

_SHARE = click.FloatRange(0, 1, min_open=True)


@click.command()
@click.argument("data", type=options.PATH)
@click.option("-o", "--output", metavar="CACHE", type=options.PATH, required=True, help="The folder to fill.")
@click.option(
    "--geodesics",
    type=click.Choice(["reference", "all"]),
    default="reference",
    help="Which shapes get their all-pairs distances stored (95 MB each at 6890 vertices).",
)
@click.option("--reference", metavar="NAME", help="The reference shape.  [default: the first]")
@click.option(
    "--shot-radius",
    metavar="SHARE",
    type=_SHARE,
    default=ShapeSettings.shot_radius,
    help="In square roots of the area.",
)
@click.option(
    "--patch-size", metavar="N", type=click.IntRange(4, 512), default=ShapeSettings.patch_size, help="Vertices a patch."
)
@click.option(
    "--patch-radius",
    metavar="SHARE",
    type=_SHARE,
    help="In square roots of the area.  [default: for each patch, the radius that holds --patch-size vertices]",
)
@click.option(
    "--scale",
    metavar="LENGTH",
    type=click.FloatRange(0, min_open=True),
    help="For parts: the square root of the whole shape's area, in the files' units. It spares the --reference.  "
    "[default: each mesh is whole]",
)
@options.workers
@options.overwrite
def preprocess(
    data: Path,
    output: Path,
    geodesics: str,
    reference: str | None,
    shot_radius: float,
    patch_size: int,
    patch_radius: float | None,
    scale: float | None,
    jobs: int | None,
    scheduler: str | None,
    overwrite: bool,
) -> None:
    """Compute SHOT, polar patches and geodesics into one HDF5 file a shape.

    DATA is a folder of meshes. Shapes that are up to date are skipped, so running it again resumes it.

    \b
    Example:
      meshcorr preprocess MPI-FAUST -o cache
    """
    from meshcorr.workflows import preprocess as run

    settings = ShapeSettings(shot_radius=shot_radius, patch_size=patch_size, patch_radius=patch_radius)
    with showing_progress() as progress:
        done = run(
            data,
            output,
            geodesics=geodesics,
            reference=reference,
            settings=settings,
            scale=scale,
            jobs=jobs,
            scheduler=scheduler,
            overwrite=overwrite,
            progress=progress,
        )
    click.echo(f"{output}: {len(done.written)} shapes written, {len(done.current)} already up to date")
