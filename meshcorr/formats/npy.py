"""NumPy's `.npy` files."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from meshcorr.formats.stored.versions import reading

_LONGEST_HEADER = 2**16


def read_array(path: Path, what: str) -> NDArray[Any]:
    """Mapping the file refuses pickled objects, and unlike `np.load` a shape that is larger than the file."""
    with reading(path, what), np.errstate(over="raise"):
        with path.open("rb") as file:  # from version 2 on, a header may claim 4 GB, and numpy would set them aside
            if np.lib.format.read_magic(file) >= (2, 0) and int.from_bytes(file.read(4), "little") > _LONGEST_HEADER:
                raise ValueError("its header is too long")
        mapped = np.lib.format.open_memmap(path, "r")
        if not mapped.itemsize:
            raise ValueError("its values have no size")
        return np.array(mapped)
