"""An evaluation as one HTML page that needs no other file."""

import base64
from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple

from meshcorr.evaluate.figure import draw_curves
from meshcorr.evaluate.results import Evaluation, Result
from meshcorr.evaluate.scores import Score

_MOST_ROWS_SHOWN = 40
_COLUMNS = {
    "Exact": ("accuracy", "{:.2%}", 1),
    "Mean error x100": ("mean_error", "{:.3f}", 100),
    "AUC": ("auc", "{:.3f}", 1),
    "Within 5": ("within_5", "{:.1%}", 1),
    "Unmatched": ("unmatched", "{:.1%}", 1),
    "Coverage": ("coverage", "{:.1%}", 1),
    "Smoothness": ("smoothness", "{:.2f}", 1),
    "Flipped": ("flipped", "{:.1%}", 1),
    "Doubt ratio": ("doubt_ratio", "{:.1f}", 1),
}
_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 16px/1.5 system-ui, sans-serif; color: #1c2330; background: white; }
body { max-width: 68rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word; }
h2 { margin-top: 2.2rem; border-bottom: 1px solid #d5d9e0; }
img { max-width: 100%; }
.table { overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .25rem .8rem; text-align: right; border-bottom: 1px solid #e6e9ee; }
th:first-child { text-align: left; padding-left: 0; }
tbody th { font-weight: normal; }
.pictures { display: flex; flex-wrap: wrap; gap: 1.5rem; justify-content: space-around; }
figure { margin: 0; text-align: center; max-width: 100%; }
figure img { height: 19rem; object-fit: contain; }
summary { cursor: pointer; margin: .6rem 0; font-weight: bold; }
.note { color: #566072; font-size: .9rem; }
</style>"""
_GLOSSARY = (
    "Within 5 is the share of vertices with an error x100 of at most 5. Coverage is the share of the target's area "
    "that is matched, or for a part, of the area that it shows. Smoothness is 1 for an isometry and more for a rough "
    "map. Flipped maps score better against the mirrored truth. The doubt ratio is the mean error of the least "
    "confident tenth of the vertices over that of all."
)
_PICTURE_NOTE = (
    "Front and back of the mesh that each map starts from, ranked by mean error. White is exact, and black is at or "
    "beyond the end of the scale, or unmatched. Slate blue has no truth."
)


class Picture(NamedTuple):
    """The errors of one map, drawn for the report."""

    result: Result
    rank: str
    name: str
    png: bytes


def pictured(evaluation: Evaluation) -> list[tuple[Result, str, str]]:
    """The result, rank and name of the best, median and worst maps. Raw labels count only if they were not refined."""
    refined = {result.model for result in evaluation.results if result.refinement != "none"}
    chosen = []
    for result in evaluation.results:
        if result.refinement != "none" or result.model not in refined:
            names = [name for _, name in sorted((score.mean_error, name) for name, score in result.shapes.items())]
            ranks = {len(names) // 2: "Median", 0: "Best", len(names) - 1: "Worst" if len(names) > 1 else "Only"}
            chosen += [(result, rank, names[place]) for place, rank in sorted(ranks.items())]
    return chosen


def report_page(evaluation: Evaluation, title: str, pictures: Sequence[Picture], legend_svg: bytes) -> str:
    results = evaluation.results
    parts = [
        _HEAD,
        f"<title>Evaluation on {escape(title)}</title>\n<h1>Evaluation on {escape(title)}</h1>",
        f"<p>Protocol: {escape(evaluation.protocol)}.</p>",
        _table("Maps", [(result.title, result.overall) for result in results]),
        f'<p class="note">{_GLOSSARY}</p>\n<h2>Curves</h2>',
        _image(draw_curves(evaluation, "svg"), "svg+xml", "The share of vertices within each error"),
        f'<h2>Where the errors are</h2>\n<p class="note">{_PICTURE_NOTE}</p>',
        _image(legend_svg, "svg+xml", "The scale of errors, from white through yellow and red to black"),
    ]
    for result in dict.fromkeys(picture.result for picture in pictures):
        figures = "\n".join(_figure(picture) for picture in pictures if picture.result is result)
        parts.append(f'<h3>{escape(result.title)}</h3>\n<div class="pictures">\n{figures}\n</div>')
    parts.append("<h2>Each map</h2>")
    for result in results:
        opening = "<details open>" if len(result.shapes) <= _MOST_ROWS_SHOWN else "<details>"
        parts.append(f"{opening}<summary>{escape(result.title)}</summary>\n{_table('Map', result.shapes.items())}")
        parts.append("</details>")
    return "\n".join([*parts, "</html>\n"])


def _table(heading: str, rows: Iterable[tuple[str, Score]]) -> str:
    def cells(score: Score) -> Iterable[str]:
        for field, form, factor in _COLUMNS.values():
            yield "&ndash;" if (value := getattr(score, field)) is None else form.format(factor * value)

    head = "".join(f'<th scope="col">{name}</th>' for name in (heading, *_COLUMNS))
    body = "\n".join(
        f'<tr><th scope="row">{escape(name)}</th><td>{"</td><td>".join(cells(score))}</td></tr>' for name, score in rows
    )
    return f'<div class="table"><table>\n<thead><tr>{head}</tr></thead>\n<tbody>\n{body}\n</tbody></table></div>'


def _figure(picture: Picture) -> str:
    error = 100 * picture.result.shapes[picture.name].mean_error
    image = _image(picture.png, "png", f"Errors on {picture.name}")
    caption = f"<b>{picture.rank}</b>: {escape(picture.name)}<br>mean error x100: {error:.3f}"
    return f"<figure>{image}<figcaption>{caption}</figcaption></figure>"


def _image(data: bytes, kind: str, description: str) -> str:
    return f'<img alt="{escape(description)}" src="data:image/{kind};base64,{base64.b64encode(data).decode()}">'
