"""Gaussian kernels on patches, and sums under them, for numpy and torch.

Each kernel is the exponential of a linear function of a few terms of the pseudo-coordinates, so all the kernels'
exponents are one matrix product. `patches` have the fields of `PatchTensors`.
"""

from collections.abc import Callable
from typing import Any

from meshcorr.models.operations import Array, operations_for

_LOWEST_EXPONENT = -40.0  # keeps weights out of the denormal range, where CPUs are slow


def patch_sums(features: Array, patches: Any, weights_of: Callable[[Any], Array]) -> Array:
    """(R, J, C) sums of (V, C) features, under the (R, K, J) weights that `weights_of` gives the patches."""
    operations = operations_for(features)
    # The terms of an exponent nearly cancel, which half precision cannot follow.
    with operations.full_precision(features):
        weights = operations.cast(weights_of(patches), features)
    return weighted_sums(features, patches.neighbors, weights)


def weighted_sums(features: Array, neighbors: Array, weights: Array) -> Array:
    """(R, J, C) sums of the (V, C) features of (R, K) neighbours, under (R, K, J) weights."""
    gathered = operations_for(features).rows(features, neighbors.flatten())
    return weights.mT @ gathered.reshape(*neighbors.shape, features.shape[1])


def monet_weights(patches: Any, means: Array, log_widths: Array, *, by_area: bool) -> Array:
    """(R, K, J) as `MoNetOperator` describes them, from (J, 2) parameters."""
    operations = operations_for(means)
    # A kernel covers about one J-th of the patch, which the factor makes up for.
    scales = patches.weights * len(means) if by_area else operations.cast(patches.weights > 0, patches.weights)
    return polar_gaussians(patches, means, operations.common.exp(log_widths), scales)


def polar_gaussians(patches: Any, means: Array, widths: Array, scales: Array) -> Array:
    """(R, K, J) with (J, 2) centres and widths in rho and theta, times (R, K) `scales`."""
    xp = operations_for(means).common
    rho, theta = patches.coordinates[..., 0], patches.coordinates[..., 1]
    has_angle = rho > 0
    terms = [rho * rho, rho, xp.ones_like(rho), xp.cos(theta) * has_angle, xp.sin(theta) * has_angle]
    (mean_rho, mean_theta), (radial, angular) = means.T, widths.T**-2
    factors = [
        -radial / 2,
        radial * mean_rho,
        -radial * mean_rho**2 / 2 - angular,
        angular * xp.cos(mean_theta),
        angular * xp.sin(mean_theta),
    ]
    return exponential(terms, xp.stack(factors), scales)


def exponential(terms: list[Array], factors: Array, scales: Array) -> Array:
    """(R, K, J) the (R, K) `scales` times the exponential of T terms of shape (R, K) with (T, J) `factors`."""
    operations = operations_for(factors)
    xp = operations.common
    # The scales join the exponent, which saves a pass over the weights.
    stacked = xp.stack([*terms, xp.log(scales.clip(min=1e-30))], -1)
    exponents = stacked @ xp.concatenate([factors, xp.ones_like(factors[:1])])
    return operations.floored_exp(exponents, _LOWEST_EXPONENT)
