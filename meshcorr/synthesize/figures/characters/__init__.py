"""Two-legged figures, featureless under their clothes. Lengths are in units of the height from hips to shoulders."""

from meshcorr.synthesize.figures.characters.anatomy import character
from meshcorr.synthesize.figures.characters.stances import stance
from meshcorr.synthesize.figures.sampler import FigureKind

CHARACTER = FigureKind(character, stance, cell=0.0072, rough=0.35)
