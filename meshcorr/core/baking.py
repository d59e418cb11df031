"""The choices and limits of `retarget-texture`."""

MODES = ("auto", "copy", "bake")
PATTERNS = ("checker", "colors")
DEFAULT_SIZE, DEFAULT_PADDING = 2048, 4
SIZES = (16, 8192)
"""The least and the most texels along a side."""
PADDINGS = (0, 64)
TEXTURED_FORMATS = ("glb", "obj", "ply")
