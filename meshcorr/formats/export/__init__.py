"""Writing meshes: OBJ, GLB, PLY and OFF, each with as much of the mesh as it can hold."""

from meshcorr.formats.export.by_suffix import EXPORT_SUFFIXES, output_files, write_mesh

__all__ = ["EXPORT_SUFFIXES", "output_files", "write_mesh"]
