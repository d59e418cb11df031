"""The words of a column's heading, however they are joined."""

import re


def words_of(heading: str) -> list[str]:
    """`sourceX`, `Source X` and `source_x` all give source and x, and `x1` gives x and 1."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).casefold())
