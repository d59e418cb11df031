"""Maps between two meshes, and lists of such pairs."""
