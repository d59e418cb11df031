"""Dense correspondence between triangle meshes."""

__version__ = "0.2.0"
