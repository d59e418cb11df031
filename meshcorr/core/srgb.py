"""The sRGB transfer curve, for numpy arrays and torch tensors alike."""

from typing import Any


def to_linear(srgb: Any) -> Any:
    """Light from 0 to 1, which may be averaged."""
    srgb = srgb.clip(0, 1)
    return (srgb <= 0.04045) * (srgb / 12.92) + (srgb > 0.04045) * ((srgb + 0.055) / 1.055) ** 2.4


def to_srgb(linear: Any) -> Any:
    # The curve lies below its straight foot wherever the curve applies.
    linear = linear.clip(0, 1)
    return (1.055 * linear.clip(0.0031308, 1) ** (1 / 2.4) - 0.055).clip(max=12.92 * linear)
