"""Comparing headings and names, however people spell them."""

import re
import unicodedata


def folded(name: str) -> str:
    """Equal for names that differ only in case, or in how accents are stored, as file names from macOS do."""
    return unicodedata.normalize("NFKC", name).casefold()


def words_of(heading: str) -> list[str]:
    """`sourceX`, `Source X` and `source_x` all give source and x, and `x1` gives x and 1."""
    return re.findall(r"[^\W\d_]+|\d+", folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading)))
