"""Names for array types. Each use states its shape and unit.

Axis letters, used throughout: N vertices of a file, V vertices of a cleaned surface, F triangles, K neighbours in a
patch, J kernels, C channels, L labels (the reference's vertices).
"""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Floats: TypeAlias = NDArray[Any]
Ints: TypeAlias = NDArray[Any]
Bools: TypeAlias = NDArray[Any]
