"""Four-legged animals. Lengths are in units of the distance from the hips to the shoulders."""

from meshcorr.synthesize.figures.quadrupeds.anatomy import animal
from meshcorr.synthesize.figures.quadrupeds.stances import stance
from meshcorr.synthesize.figures.sampler import FigureKind

QUADRUPED = FigureKind(animal, stance)
