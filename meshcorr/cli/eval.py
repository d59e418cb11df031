"""`meshcorr eval`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from meshcorr.cli import options
from meshcorr.cli.display import showing_progress
from meshcorr.core.settings import DISTANCES, NORMALIZATIONS, REFINEMENTS

if TYPE_CHECKING:
    from meshcorr.evaluate.landmark_errors import LandmarkResult, LandmarkScore
    from meshcorr.evaluate.results import Result

_FOR_LANDMARKS = (
    "data",
    "template",
    "predicted",
    "shapes",
    "models",
    "method",
    "mirror",
    "refine",
    "as_json",
    "device",
)


@click.command("eval")
@click.argument("data", type=options.PATH)
@click.option("--model", "models", metavar="MODEL", multiple=True, help="Repeatable.  [default: what `match` does]")
@options.method
@options.mirror
@click.option(
    "--template", metavar="NAME", help="Score this shape's landmarks as `transfer` carries them to the others."
)
@click.option(
    "--predicted",
    metavar="DIR",
    type=options.PATH,
    multiple=True,
    help="Any tool's landmarks, a file a shape. Repeatable.",
)
@click.option(
    "--maps", metavar="DIR", type=options.PATH, multiple=True, help="Any tool's maps, named A_to_B or A_B. Repeatable."
)
@click.option("--test", "shapes", metavar="RANGE", help="Such as 80-99.  [default: the shapes that no model has seen]")
@click.option("--pairs", metavar="all|FILE", help="Score maps between all test shapes, or those listed in FILE.")
@click.option("--self-pairs", is_flag=True, help="Also pair each shape with itself.")
@click.option(
    "--refine",
    type=click.Choice(REFINEMENTS),
    multiple=True,
    default=["auto"],
    help="The refinement to score beside the raw labels. Repeatable.",
)
@click.option(
    "--normalize",
    type=click.Choice(NORMALIZATIONS),
    help="Divide by the diameter or by the square root of the area.  [default: area for pairs, else diameter]",
)
@click.option("--distance", type=click.Choice(DISTANCES), default="geodesic", help="Across triangles, or along edges.")
@click.option("--symmetric", is_flag=True, help="Score a mirrored map against the mirrored truth.")
@options.index_base
@options.truth
@click.option("--curves", is_flag=True, help="Draw the Princeton curves, with their values in a CSV file beside them.")
@click.option(
    "-o", "--output", metavar="FIGURE", type=options.PATH, help="A .png, .svg or .pdf.  [default: curves.png]"
)
@click.option(
    "--report", metavar="FILE", type=options.PATH, help="Write one .html page: curves, tables and pictures of errors."
)
@options.as_json
@options.device
@options.overwrite
def evaluate(
    data: Path,
    models: tuple[str, ...],
    template: str | None,
    predicted: tuple[Path, ...],
    curves: bool,
    output: Path | None,
    as_json: bool,
    **choices: Any,
) -> None:
    """Score models, raw and refined, or any tool's maps or landmarks, against the truth.

    DATA is a cache from `meshcorr preprocess`, or the folder of meshes itself. Labels are scored on the model's
    reference where the truth is on it; otherwise, and with --pairs or --maps, maps between pairs of shapes are.
    The truth may also be landmarks, in a folder landmarks/ beside shapes/.

    \b
    Example:
      meshcorr eval cache --model monet.model --model gcnn.model --curves
      meshcorr eval FAUST_r --maps ours --maps theirs --distance dijkstra --report faust.html
      meshcorr eval skulls --template atlas --predicted alpaca_output
    """
    if template is not None or predicted:
        _evaluate_landmarks(data, template, predicted, models, as_json, choices)
        return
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
    if choices["report"]:
        click.echo(f"Report: {choices['report']}", err=as_json)


def _evaluate_landmarks(
    data: Path,
    template: str | None,
    predicted: tuple[Path, ...],
    models: tuple[str, ...],
    as_json: bool,
    choices: dict[str, Any],
) -> None:
    context = click.get_current_context()
    for option in context.command.params:
        if (
            option.name not in _FOR_LANDMARKS
            and context.get_parameter_source(str(option.name)) != ParameterSource.DEFAULT
        ):
            raise click.UsageError(f"{option.opts[-1]} is for maps, and does not go with --template or --predicted")
    if len(models) > 1 or len(choices["refine"]) > 1:
        raise click.UsageError("--template takes one --model and one --refine")
    from meshcorr.workflows import evaluate_landmarks as run

    kept = {key: choices[key] for key in ("shapes", "method", "mirror", "device")}
    kept |= {"model": models[0] if models else None, "refine": choices["refine"][0]}
    with showing_progress() as progress:
        evaluation = run(data, template, predicted=predicted, progress=progress, **kept)
    if as_json:
        click.echo(json.dumps(evaluation.to_json()))
        return
    for result in evaluation.results:
        click.echo(_landmark_tables(result) + "\n")
    click.echo(f"Protocol: {evaluation.protocol}.")


def _landmark_tables(result: "LandmarkResult") -> str:
    """A row for each landmark, one for each specimen, and the causes of refusals."""
    width = max(map(len, ["landmark", *result.specimen_names, *result.landmark_names]))

    def row(name: str, score: "LandmarkScore") -> str:
        errors = (score.mean_error, score.median_error, score.max_error)
        cells = [*(f"{error:.4g}" for error in errors), f"{score.mean_share:.2%}"] if score.scored else ["-"] * 4
        return line(name, [*cells, score.scored, score.unplaced])

    def line(name: str, cells: list[Any]) -> str:
        return name.ljust(width) + "".join(f"{cell:>11}" for cell in cells)

    lines = [result.title]
    for heading, scores in (("landmark", result.landmarks), ("specimen", result.specimens)):
        lines.append(line(heading, ["mean", "median", "largest", "of size", "scored", "unplaced"]))
        lines += [row(*named) for named in scores.items()]
    lines.append(row("overall", result.overall))
    if result.refused:
        lines.append(f"{len(result.refused)} of {len(result.specimens)} specimens got no landmarks:")
    return "\n".join([*lines, *(f"  {name}: {cause}" for name, cause in result.refused.items())])


def _table(results: list["Result"]) -> str:
    """One model: a row for each shape or pair, and a group of columns for each refinement."""
    rows = [(name, [result.shapes[name] for result in results]) for name in results[0].shapes]
    rows.append(("overall", [result.overall for result in results]))
    width = max(len(results[0].model), *(len(name) for name, _ in rows))
    lines = [
        results[0].model.ljust(width) + "".join(f"{result.stage:>11}{'':39}" for result in results).rstrip(),
        " " * width + f"{'exact':>11}{'mean x100':>11}{'AUC':>7}{'within 5':>10}{'unmatched':>11}" * len(results),
    ]
    for name, scores in rows:
        cells = (
            f"{score.accuracy:>11.2%}{100 * score.mean_error:>11.3f}{score.auc:>7.3f}"
            f"{score.within_5:>10.1%}{score.unmatched:>11.1%}"
            for score in scores
        )
        lines.append(name.ljust(width) + "".join(cells))
    for result in results:
        score = result.overall
        line = f"{result.stage}: coverage {score.coverage:.1%}, smoothness {score.smoothness:.2f}"
        line += "" if score.flipped is None else f", flipped {score.flipped:.1%}"
        line += (
            "" if score.doubt_ratio is None else f", {score.doubt_ratio:.1f} x the error in the least confident tenth"
        )
        lines.append(line)
    return "\n".join(lines)
