"""The mark by which 3D Slicer tells whether a mesh's coordinates are LPS or RAS."""

import re

from meshcorr.core.mesh import Space


def marked_space(header: bytes) -> Space | None:
    found = re.search(rb"SPACE=(LPS|RAS)", header)
    return None if found is None else "LPS" if found[1] == b"LPS" else "RAS"


def space_in_comments(text: bytes) -> Space | None:
    """Of a text format whose comments begin with `#`: the mark above the first line of numbers."""
    numbers = re.search(rb"(?m)^[ \t]*(?:v[ \t]|[-+.\d])", text)
    return marked_space(text[: numbers.start() if numbers else 0])


def mark(space: Space | None, comment: str) -> str:
    """A line of a header, in a format whose comments begin with `comment`; empty for no space."""
    return f"{comment} SPACE={space}\n" if space else ""
