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
# Local changes in which people differ whatever their weight, with their standard deviations.
_TRAITS = {
    0.2: """measure-upperarm-length measure-lowerarm-length measure-upperleg-height measure-lowerleg-height
        measure-napetowaist-dist measure-waisttohip-dist measure-neck-height torso-scale-vert hip-scale-vert
        torso-trans-forward hip-trans-forward neck-trans-forward head-trans-forward head-scale-vert
        stomach-pregnant torso-scale-horiz torso-scale-depth hip-scale-horiz hip-scale-depth""",
    0.3: """measure-shoulder-dist measure-waist-circ measure-hips-circ measure-bust-circ measure-underbust-circ
        measure-frontchest-dist measure-neck-circ measure-upperarm-circ measure-wrist-circ measure-thigh-circ
        measure-knee-circ measure-calf-circ measure-ankle-circ torso-vshape torso-muscle-pectoral torso-muscle-dorsi
        stomach-tone pelvis-tone bulge buttocks-volume breast-point breast-dist breast-volume-vert-up breast-trans-up
        neck-scale-depth neck-scale-horiz neck-back-scale-depth head-scale-horiz head-scale-depth head-fat
        head-back-scale-depth forehead-trans-forward chin-prominent chin-width chin-height nose-scale-depth
        nose-scale-vert nose-scale-horiz mouth-scale-horiz mouth-trans-forward""",
}
_PAIRED_TRAITS = {
    0.2: "leg-valgus foot-scale foot-scale-depth hand-fingers-length",
    0.3: """upperarm-muscle upperarm-shoulder-muscle upperarm-fat lowerarm-muscle lowerarm-fat upperleg-muscle
        upperleg-fat lowerleg-muscle lowerleg-fat upperleg-scale-depth lowerleg-scale-depth hand-scale
        hand-fingers-diameter foot-scale-horiz foot-scale-vert cheek-volume ear-scale ear-flap""",
}


@dataclass(frozen=True)
class Build:
    phenotype: dict[str, float]
    """anny's phenotype settings, 0 to 1; any left out are 0.5. Gender 0 is male."""
    local_changes: dict[str, float] = field(default_factory=dict)
    """anny's local changes, -1 to 1."""


NEUTRAL_BUILD = Build({"age": 0.79, "height": 0.4})


def sample_build(rng: np.random.Generator) -> Build:
    """A man or a woman, from thin to obese."""
    heaviness = rng.uniform(0, 1.5) if rng.random() < 0.6 else rng.uniform(0.3, 0.9)
    obesity = max(0.0, (heaviness - 0.8) / 0.7)
    phenotype = {
        "gender": abs(int(rng.integers(2)) - rng.uniform(0, 0.25)),
        "age": rng.uniform(*ADULT_AGES),
        "weight": min(heaviness, 1.0),
        "muscle": rng.uniform(0.05, 1 - 0.5 * obesity),
        "height": rng.uniform(0.25, 0.58),
        "proportions": rng.uniform(0, 1),
        "cupsize": rng.uniform(0.2, 0.95),
        "firmness": rng.uniform(0.2, 1),
    }
    changes = {name: obesity * strength * rng.uniform(0.6, 1) for name, strength in _OBESITY.items()}
    for traits, sides in ((_TRAITS, [""]), (_PAIRED_TRAITS, ["l-", "r-"])):
        for deviation, names in traits.items():
            for name in names.split():
                amount = rng.normal(0, deviation)
                suffix = "" if name.endswith(("-forward", "-up")) else "-incr"
                for key in (f"{side}{name}{suffix}" for side in sides):
                    changes[key] = float(np.clip(changes.get(key, 0) + amount, -1, 1))
    return Build(phenotype, changes)
