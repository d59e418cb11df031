"""Changing an input, and judging what a parser makes of it."""

import json
import re
import warnings
from contextlib import suppress

from meshcorr.core.errors import MeshcorrError, MeshcorrWarning

_EXTREMES = [0, 1, -1, 3, 255, 65536, 10**9, 2**31, 2**32 - 1, 2**63, -(2**63), 10**400, 0.5, 1e-320, 1e39, 1e308]
_VALUES = [*_EXTREMES, float("nan"), float("inf"), None, True, "", "a", "\ud800", [], {}, [[]], [0], [1e308] * 3]
WORDS = [
    *(str(number).encode() for number in _EXTREMES),
    *"nan inf -inf 1e999 1,5 - # \" ' , ; | \N{SUPERSCRIPT TWO} \N{ARABIC-INDIC DIGIT ONE} \u0130nf".encode().split(),
    *(b"", b" ", b"\t", b"\n", b"\r", b"\0", b"\xff", b"\xef\xbb\xbf", b"\xff\xff\xff\x7f"),
]


class StrayWarning(BaseException):
    """Not an Exception, which a reader could take for a sign of a damaged file."""


def attempt(target, folder, data):
    """Whether the input was read. Anything but that or a MeshcorrError is raised, another library's warning too."""

    def show(message, category, *_):
        if not issubclass(category, MeshcorrWarning):
            raise StrayWarning(f"{category.__name__}: {message}")

    with warnings.catch_warnings(action="always"), suppress(MeshcorrError):
        warnings.showwarning = show
        target.read(folder, data)
        return True
    return False


def mutated(target, data, random):
    """With a JSON value, a word or a stretch changed: what changes of single bytes seldom reach."""
    words = WORDS + target.words.encode().split()
    start = data.find(b"{", 0, 2)
    if start >= 0 and random.random() < 0.8:
        with suppress(ValueError, RecursionError):
            return data[:start] + json.dumps(_with_other_value(json.loads(data[start:]), target, random)).encode()
    if (spans := [word.span() for word in re.finditer(rb"[-+.\w]+", data)]) and random.random() < 0.6:
        start, end = random.choice(spans)
        return data[:start] + random.choice(words) + data[end:]
    start = random.randint(0, len(data))
    end = random.choice([start, start + 1, start + random.randrange(40), len(data)])
    middle = random.choice([random.choice(words), random.randbytes(1), data[start:end] * random.choice([2, 50, 3000])])
    return data[:start] + middle + data[end:]


def _with_other_value(document, target, random):
    holders, places = [document], []
    for holder in holders:
        keys = holder if isinstance(holder, dict) else range(len(holder)) if isinstance(holder, list) else ()
        places += [(holder, key) for key in keys]
        holders += [holder[key] for key in keys]
    if places:
        holder, key = random.choice(places)
        if random.random() < 0.15:
            del holder[key]
        else:
            is_added = isinstance(holder, dict) and random.random() < 0.3
            holder[random.choice(target.words.split()) if is_added else key] = random.choice(_VALUES)
    return document
