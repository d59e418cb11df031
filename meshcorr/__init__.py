"""Dense correspondence between triangle meshes."""

__version__ = "0.1.0"
