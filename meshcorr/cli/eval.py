"""`meshcorr eval`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from meshcorr.cli import options
from meshcorr.cli.display import showing_progress
from meshcorr.core.settings import REFINEMENTS

if TYPE_CHECKING:
    from meshcorr.evaluate.results import Result


@click.command("eval")
@click.argument("data", metavar="CACHE", type=options.PATH)
@click.option("--model", "models", metavar="MODEL", type=options.PATH, multiple=True, required=True, help="Repeatable.")
@click.option("--test", "shapes", metavar="RANGE", help="Such as 80-99.  [default: the shapes that no model has seen]")
@click.option(
    "--refine",
    type=click.Choice([*REFINEMENTS, "none"]),
    multiple=True,
    default=["pmf"],
    help="The filter to score beside the raw labels. Repeatable.",
)
@options.truth
@click.option("--curves", is_flag=True, help="Draw the Princeton curves, with their values in a CSV file beside them.")
@click.option(
    "-o", "--output", metavar="FIGURE", type=options.PATH, help="A .png, .svg or .pdf.  [default: curves.png]"
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object, in place of tables.")
@options.device
@options.overwrite
def evaluate(
    data: Path, models: tuple[Path, ...], curves: bool, output: Path | None, as_json: bool, **choices: Any
) -> None:
    """Score models against the truth, raw and refined.

    CACHE comes from `meshcorr preprocess`, or is the folder of meshes itself.

    \b
    Example:
      meshcorr eval cache --model monet.model --model gcnn.model --curves
    """
    from meshcorr.workflows import evaluate as run

    figure = output or (Path("curves.png") if curves else None)
    with showing_progress() as progress:
        evaluation = run(data, models, figure=figure, progress=progress, **choices)
    if as_json:
        click.echo(json.dumps(evaluation.to_json()))
    else:
        for model in dict.fromkeys(result.model for result in evaluation.results):
            click.echo(_table([result for result in evaluation.results if result.model == model]) + "\n")
        click.echo(f"Protocol: {evaluation.protocol}.")
    if figure:
        click.echo(f"Curves: {figure} and {figure.with_suffix('.csv')}", err=as_json)


def _table(results: list["Result"]) -> str:
    """One model: a row for each shape, and a group of columns for each refinement."""
    rows = [(name, [result.shapes[name] for result in results]) for name in results[0].shapes]
    rows.append(("overall", [result.overall for result in results]))
    width = max(len(results[0].model), *(len(name) for name, _ in rows))
    lines = [
        results[0].model.ljust(width) + "".join(f"{result.stage:>11}{'':16}" for result in results).rstrip(),
        " " * width + f"{'exact':>11}{'mean':>9}{'AUC':>7}" * len(results),
    ]
    for name, scores in rows:
        cells = (f"{score.accuracy:>11.2%}{score.mean_error:>9.5f}{score.auc:>7.3f}" for score in scores)
        lines.append(name.ljust(width) + "".join(cells))
    return "\n".join(lines)
