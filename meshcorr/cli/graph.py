"""`meshcorr graph`."""

import json
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from meshcorr.cli import options
from meshcorr.cli.display import showing_progress
from meshcorr.core import graph_settings as settings

_seed = click.option(
    "--seed", metavar="N", type=click.IntRange(0, 2**32 - 1), default=0, help="Fixes every random choice."
)


@click.group()
def graph() -> None:
    """Run the same operators on graphs.

    \b
    Example:
      meshcorr graph nodes planetoid/cora --arch monet
      meshcorr graph images mnist --graph superpixels --nodes 75
    """


@graph.command()
@click.argument("data", type=options.PATH)
@click.option("-o", "--output", metavar="TABLE", type=options.PATH, help="Write each node's likeliest label here.")
@click.option("--arch", type=click.Choice(settings.NODE_ARCHITECTURES), default="monet", help="The operator.")
@click.option(
    "--runs", metavar="N", type=click.IntRange(1), default=1, help="Train this often, each time with the next seed."
)
@click.option("--epochs", metavar="N", type=click.IntRange(1), default=settings.NODE_EPOCHS, help="Updates in a run.")
@click.option(
    "--scale",
    type=click.Choice(settings.SCALINGS),
    default="auto",
    help="rows suits counts of words, and columns measurements; auto tells them apart.",
)
@_seed
@options.device
@options.as_json
@options.overwrite
def nodes(data: Path, output: Path | None, as_json: bool, **choices: Any) -> None:
    """Label all the nodes of a graph from a few of them.

    DATA is a set of Planetoid files (their folder, or FOLDER/NAME), or a folder with three tables: features.csv (node,
    numbers...), edges.csv (source, target, perhaps weight) and labels.csv (node, label, perhaps split).

    \b
    Example:
      meshcorr graph nodes planetoid/cora --arch gcn --runs 10
      meshcorr graph nodes my_graph -o predictions.csv
    """
    from meshcorr.workflows import graph_nodes

    with showing_progress() as progress:
        result = graph_nodes(data, output, progress=progress, **choices)
    summary = "no test nodes to score"
    if result.accuracy is not None:
        summary = f"{result.accuracy:.1%} of {result.split['test']} test nodes right"
    if result.deviation is not None:
        summary += f" (mean of {len(result.accuracies)} runs, standard deviation {100 * result.deviation:.1f})"
    summary = f"{result.arch}: {summary}, after {result.training_seconds:.0f} s on {result.split['train']} labels"
    click.echo(_figures(result) if as_json else summary + (f"\n{output}" if output else ""))


@graph.command()
@click.argument("data", type=options.PATH)
@click.option(
    "--graph", type=click.Choice(settings.IMAGE_GRAPHS), default="superpixels", help="What an image's nodes are."
)
@click.option(
    "--nodes",
    metavar="N",
    type=click.IntRange(*settings.SUPERPIXEL_RANGE),
    help=f"Superpixels in an image.  [default: {settings.SUPERPIXELS}]",
)
@click.option("--arch", type=click.Choice(settings.IMAGE_ARCHITECTURES), default="monet", help="lenet needs a grid.")
@click.option(
    "--epochs", metavar="N", type=click.IntRange(1), default=settings.IMAGE_EPOCHS, help="Passes over the images."
)
@click.option("--augment/--no-augment", default=True, help="Train on slight random affine warps of the images.")
@click.option(
    "--validation",
    metavar="N",
    type=click.IntRange(0),
    default=0,
    help="Hold out the last N training images, and score them in place of the test images.",
)
@_seed
@options.device
@options.as_json
def images(data: Path, as_json: bool, **choices: Any) -> None:
    """Classify images as graphs of pixels or superpixels.

    DATA is a folder with four IDX files that are named like MNIST's, plain or gzipped.

    \b
    Example:
      meshcorr graph images mnist --graph superpixels --nodes 75 --arch monet
      meshcorr graph images mnist --graph quarter-grid --arch lenet --json
    """
    from meshcorr.workflows import graph_images

    with showing_progress() as progress:
        result = graph_images(data, progress=progress, **choices)
    summary = (
        f"{result.arch}, {result.graph} ({result.nodes} nodes): {result.accuracy:.2%} of {result.scored_images} "
        f"{result.scored_on} images right, after {result.training_seconds:.0f} s of training"
    )
    click.echo(_figures(result) if as_json else summary)


def _figures(result: Any) -> str:
    """Without the fields that have an entry for each node or image."""
    return json.dumps({field.name: getattr(result, field.name) for field in fields(result) if field.repr})
