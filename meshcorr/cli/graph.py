"""`meshcorr graph`."""

import click


@click.group()
def graph() -> None:
    """Run the same operators on graphs.

    \b
    Example:
      meshcorr graph nodes cora --arch monet
    """
