"""The equations of the diffusion network, for numpy and torch. `DiffusionLabeler` holds and names their parameters."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from meshcorr.models.gaussians import monet_weights, patch_sums
from meshcorr.models.operations import Array, operations_for


def has_patches(depth: int) -> bool:
    return depth % 2 == 0


def embeddings(parameters: Mapping[str, Array], blocks: int, shape: Any, rows: Array | None = None) -> Array:
    """(R, C) of the vertices `rows`, or of all. `shape` is a `Shape` with a spectrum, or its tensors."""
    operations = operations_for(shape.descriptors)

    def linear(name: str, features: Array) -> Array:
        return operations.linear(features, parameters[f"{name}.weight"], parameters[f"{name}.bias"])

    def norm(name: str, features: Array) -> Array:
        return operations.layer_norm(features, parameters[f"{name}.weight"], parameters[f"{name}.bias"])

    features = linear("widen", operations.cast(shape.descriptors, parameters["widen.weight"]))
    for depth in range(blocks):
        block = f"blocks.{depth}"
        normalised = norm(f"{block}.norm", features)
        times, partners = (parameters[f"{block}.diffusion.operator.{key}"] for key in ("log_times", "partners.weight"))
        mixed = linear(f"{block}.diffusion.mix", diffused(normalised, shape.spectrum, times, partners))
        if has_patches(depth):
            kernels = {key: parameters[f"{block}.local.operator.{key}"] for key in ("means", "log_widths")}
            weights_of = partial(monet_weights, **kernels, by_area=True)
            sums = patch_sums(linear(f"{block}.narrow", normalised), shape.patches, weights_of)
            mixed = mixed + linear(f"{block}.local.mix", sums.reshape(len(sums), -1))
        features = features + linear(f"{block}.out", operations.relu(mixed))
    return linear("embed", norm("norm", features if rows is None else operations.rows(features, rows)))


def diffused(features: Array, spectrum: Any, log_times: Array, partners: Array) -> Array:
    """(V, 3C) from (V, C): the features f, the diffused features h, and products of the gradients of h.

    h_c = sum over e of exp(-t_c lambda_e) <f_c, phi_e> phi_e, with a learned time t_c for each channel. With g_c the
    gradient of h_c times sqrt(t_c + 0.001), the third is tanh of the sum over d of A_cd g_c . g_d + B_cd g_d x g_c
    (after Sharp et al. 2022). The cross product changes sign in a mirror, which tells left from right in any pose.
    `partners` is (2C, C), A above B.
    """
    operations, (count, channels) = operations_for(features), features.shape
    xp = operations.common
    times = xp.exp(log_times)
    coefficients = spectrum.vectors.T @ (features * operations.cast(spectrum.masses[:, None], features))
    coefficients = coefficients * xp.exp(-spectrum.values[:, None] * times)
    # Channels are mixed in the spectrum, which has far fewer rows than the mesh.
    scaled = coefficients * xp.sqrt(times + 1e-3)
    both = operations.linear(scaled, partners)
    dotted, crossed = both[:, :channels], both[:, channels:]
    first, second = spectrum.gradients[:count], spectrum.gradients[count:]
    products = (first @ scaled) * operations.plus_product(first @ dotted, second, -crossed)
    products = products + (second @ scaled) * operations.plus_product(second @ dotted, first, crossed)
    return xp.concatenate([features, spectrum.vectors @ coefficients, xp.tanh(products)], 1)
