"""The choices and limits of `view`."""

SUBJECTS = ("colors", "texture", "error", "confidence", "pins", "patch", "kernels")
UP_AXES = ("x", "y", "z", "-x", "-y", "-z")
MOST_MESHES = 36
PICTURE_SIDES = (200, 4000)
"""The least and the most pixels."""
