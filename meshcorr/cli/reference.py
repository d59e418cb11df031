"""`meshcorr reference`."""

from pathlib import Path
from typing import Any

import click

from meshcorr.cli import options


@click.command()
@click.option("-o", "--output", metavar="MESH", type=options.PATH, required=True, help="OBJ and GLB keep the UVs.")
@options.model
@options.overwrite
def reference(output: Path, **choices: Any) -> None:
    """Write the mesh whose vertices a model's labels are.

    \b
    Example:
      meshcorr reference -o human.obj
    """
    from meshcorr.workflows import reference as run

    run(output, **choices)
    click.echo(output)
