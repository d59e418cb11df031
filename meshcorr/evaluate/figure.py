"""The Princeton curves as a picture."""

import io

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from meshcorr.core.errors import printable
from meshcorr.evaluate.results import Evaluation, Result
from meshcorr.evaluate.scores import CURVE_THRESHOLDS

FIGURE_FORMATS = ("png", "svg", "pdf")
_UNITS = {"diameter": "diameter", "area": "square root of the area"}
_LINE_STYLES = ("-", "--", "-.")


def draw_curves(evaluation: Evaluation, figure_format: str) -> bytes:
    """One colour a model; raw labels dotted."""
    results = evaluation.results
    models = list(dict.fromkeys(result.model for result in results))

    def style(result: Result) -> str:
        """Each model's first refinement is solid."""
        own = [other for other in results if other.model == result.model and other.refinement != "none"]
        return _LINE_STYLES[own.index(result)] if result in own else ":"

    figure = Figure(figsize=(6.4, 4.4), layout="constrained")
    axes = figure.subplots()
    lines = [
        axes.plot(
            CURVE_THRESHOLDS,
            result.curve,
            linestyle=style(result),
            color=f"C{models.index(result.model)}",
            clip_on=False,
        )[0]
        for result in results
    ]
    # Good maps differ only near the top, so the axis starts just below the lowest curve.
    bottom = max(0.0, (min(result.curve[0] for result in results) - 0.01) // 0.05 * 0.05)
    axes.set(xlim=(0, CURVE_THRESHOLDS[-1]), ylim=(bottom, 1))
    axes.set(xlabel=f"Geodesic error / {_UNITS[evaluation.unit]}", ylabel="Vertices within that error")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    titles = [
        f"{printable(result.title)} ({result.overall.accuracy:.1%} exact, mean {result.overall.mean_error:.2%})"
        for result in results
    ]
    for text in axes.legend(lines, titles, loc="lower right").get_texts():
        text.set_parse_math(False)
    picture = io.BytesIO()
    figure.savefig(picture, format=figure_format, dpi=150)
    return picture.getvalue()
