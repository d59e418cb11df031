"""The choices of `transfer`, which the command line lists without loading numpy."""

DATA_KINDS = ("auto", "scalars", "labels", "weights", "colors", "landmarks")
SPACES = ("LPS", "RAS")
LANDMARK_TOLERANCE = 0.02
"""How far from its mesh a landmark may lie, in square roots of the area."""
