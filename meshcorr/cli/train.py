"""`meshcorr train`."""

import os
from pathlib import Path
from typing import Any

import click

from meshcorr.cli import options
from meshcorr.cli.display import showing_progress
from meshcorr.core.settings import ARCHITECTURES, DEFAULT_STEPS, SHIPPED_MODEL, SHORT_STEPS

_INTERRUPTED = 130


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Click gives an option one value, so `--features a b` becomes `--features a --features b`."""
        spread: list[str] = []
        for word in args:
            is_further_name = spread[-2:-1] == ["--features"] and not word.startswith("-") and not Path(word).is_dir()
            spread += ["--features", word] if is_further_name else [word]
        return super().parse_args(ctx, spread)


@click.command(cls=_Command)
@click.argument("data", type=options.PATH)
@click.option("-o", "--output", metavar="MODEL", type=options.PATH, required=True, help="The model file to write.")
@click.option(
    "--arch",
    type=click.Choice(ARCHITECTURES),
    help="The diffusion networks take any triangulation; monet, gcnn and acnn are as published; gcn, dcnn and "
    f"chebnet see only the edges; depth-cnn and voxel-cnn are Euclidean baselines.  [default: {ARCHITECTURES[0]}]",
)
@click.option("--init", metavar="MODEL", help=f"Fine-tune this model, such as {SHIPPED_MODEL}, on any reference.")
@click.option("--train", "shapes", metavar="RANGE", help="Positions in name order, such as 0-79.  [default: all]")
@click.option(
    "--validation",
    metavar="RANGE",
    help="Shapes to hold out and report on, or none.  [default: the last twentieth of --train]",
)
@click.option(
    "--reference", metavar="NAME", help="The shape or mesh file whose vertices are the labels.  [default: the first]"
)
@options.truth
@click.option("--self-label", is_flag=True, help="Needs no truth: learn from the matches that agree around cycles.")
@click.option(
    "--features", metavar="NAME...", multiple=True, help="Per-vertex attributes to learn from too, such as color."
)
@click.option(
    "--augment/--no-augment",
    default=None,
    help="Train on random remeshings and warps of the shapes.  [default: only for diffusion]",
)
@click.option(
    "--parts",
    is_flag=True,
    default=None,
    help="Also learn cuts, holes, single views and debris made from the shapes. Needs augmentation.  "
    "[default: if the meshes have a stated scale]",
)
@click.option(
    "--batch",
    metavar="N",
    type=click.IntRange(1),
    help="Shapes for each update; under torchrun, a multiple of the processes.  [default: 1 for each process]",
)
@click.option(
    "--epochs",
    metavar="N",
    type=click.IntRange(1),
    help=f"Passes over the shapes.  [default: {DEFAULT_STEPS['diffusion']} steps of one shape for diffusion, "
    f"{DEFAULT_STEPS['monet']} for the others, {SHORT_STEPS} with --init or --self-label]",
)
@click.option("--minutes", metavar="X", type=click.FloatRange(0, min_open=True), help="Train for this long instead.")
@click.option("--seed", metavar="N", type=click.IntRange(0, 2**32 - 1), help="Fixes every random choice.  [default: 0]")
@click.option("--resume", is_flag=True, help="Go on training MODEL; --epochs and --minutes count from its start.")
@options.device
@options.overwrite
def train(data: Path, output: Path, **choices: Any) -> None:
    """Train a network to label each vertex with a vertex of the reference.

    DATA is a cache from `meshcorr preprocess`, or the folder of meshes itself. Ctrl-C leaves a model that can be used
    and resumed.

    \b
    Example:
      meshcorr train cache -o monet.model --arch monet --train 0-79
      meshcorr train FAUST_r -o body.model --train 0-79
      meshcorr train bones -o femur.model --self-label
    """
    if choices["epochs"] and choices["minutes"]:
        raise click.UsageError("give --epochs or --minutes, not both")
    from meshcorr.workflows import train as run

    is_first = not ("TORCHELASTIC_RUN_ID" in os.environ and int(os.environ["RANK"]))  # of torchrun's processes
    try:
        with showing_progress() as progress:
            model = run(data, output, progress=progress, **choices)
    except KeyboardInterrupt as interrupt:
        if is_first:
            click.echo("\n".join(["Interrupted.", *getattr(interrupt, "__notes__", ())]), err=True)
        raise click.exceptions.Exit(_INTERRUPTED) from None
    training = model.training
    summary = (
        f"{output}: {model.arch}, {training.steps} steps on {len(training.shapes)} shapes in {training.seconds:.0f} s"
    )
    if training.history and training.history[-1].accuracy is not None:
        summary += f"; on {len(training.validation_shapes)} held out, {training.history[-1].summary}"
    if is_first:
        click.echo(summary)
        click.echo(f"{output}: holds the shape of its reference, so whoever gets the model gets that too", err=True)
