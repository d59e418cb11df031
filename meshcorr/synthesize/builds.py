"""Adult builds, as settings of the anny body model."""

from dataclasses import dataclass, field

import numpy as np

ADULT_AGES = (0.78, 0.87)
"""anny's age scale runs from infancy; its own calibration puts 18 years at 0.77 and 64 at 0.83."""

# anny's heaviest phenotype is only overweight. These local changes, at these strengths, carry it on to obese.
_OBESITY = {
    "measure-waist-circ-incr": 1.0,
    "measure-hips-circ-incr": 0.6,
    "measure-underbust-circ-incr": 0.6,
    "measure-neck-circ-incr": 0.6,
    "torso-scale-depth-incr": 0.7,
    "torso-scale-horiz-incr": 0.3,
    "stomach-pregnant-incr": 0.35,
    "buttocks-volume-incr": 0.5,
    "head-fat-incr": 0.7,
    "neck-double-incr": 0.7,
    **{f"{side}-{limb}-fat-incr": 0.8 for side in "lr" for limb in ("upperarm", "lowerarm", "upperleg", "lowerleg")},
}
# Local changes in which people differ whatever their weight.
_TRAITS = (
    "measure-upperarm-length-incr",
    "measure-lowerarm-length-incr",
    "measure-upperleg-height-incr",
    "measure-lowerleg-height-incr",
    "measure-shoulder-dist-incr",
    "measure-neck-height-incr",
    "hip-scale-horiz-incr",
    "torso-vshape-incr",
    "head-scale-horiz-incr",
    "chin-prominent-incr",
    "nose-scale-depth-incr",
)


@dataclass(frozen=True)
class Build:
    phenotype: dict[str, float]
    """anny's phenotype settings, 0 to 1; any left out are 0.5. Gender 0 is male."""
    local_changes: dict[str, float] = field(default_factory=dict)
    """anny's local changes, -1 to 1."""


NEUTRAL_BUILD = Build({"age": 0.79, "height": 0.4})


def sample_build(rng: np.random.Generator) -> Build:
    """A man or a woman, from thin to obese."""
    heaviness = rng.uniform(0, 1.5)
    obesity = max(0.0, (heaviness - 0.8) / 0.7)
    phenotype = {
        "gender": abs(int(rng.integers(2)) - rng.uniform(0, 0.15)),
        "age": rng.uniform(*ADULT_AGES),
        "weight": min(heaviness, 1.0),
        "muscle": rng.uniform(0.1, 0.9 - 0.5 * obesity),
        "height": rng.uniform(0.28, 0.52),
        "proportions": rng.uniform(0.1, 0.9),
    }
    fat = {name: obesity * strength * rng.uniform(0.7, 1) for name, strength in _OBESITY.items()}
    return Build(phenotype, fat | {name: rng.uniform(-0.3, 0.3) for name in _TRAITS})
