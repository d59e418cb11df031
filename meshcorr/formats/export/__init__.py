"""Writing meshes: OBJ and GLB with their textures, PLY with what is stored at vertices, OFF as geometry alone."""

from meshcorr.formats.export.by_suffix import EXPORT_SUFFIXES, output_files, write_mesh

__all__ = ["EXPORT_SUFFIXES", "output_files", "write_mesh"]
