"""Arithmetic on single 3D vectors for compiled loops. They are tuples, which stay in registers."""

from typing import TypeAlias

from meshcorr.core.arrays import Floats
from meshcorr.core.jit import jit

Vector: TypeAlias = tuple[float, float, float]


@jit()
def row(rows: Floats, index: int) -> Vector:
    return rows[index, 0], rows[index, 1], rows[index, 2]


@jit()
def set_row(rows: Floats, index: int, a: Vector) -> None:
    rows[index, 0], rows[index, 1], rows[index, 2] = a


@jit()
def minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@jit()
def moved(a: Vector, factor: float, step: Vector) -> Vector:
    """a + factor * step."""
    return a[0] + factor * step[0], a[1] + factor * step[1], a[2] + factor * step[2]


@jit()
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@jit()
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@jit()
def unit(a: Vector) -> Vector:
    """Zero stays zero."""
    squared = dot(a, a)
    return moved((0.0, 0.0, 0.0), squared**-0.5 if squared > 0 else 0.0, a)
