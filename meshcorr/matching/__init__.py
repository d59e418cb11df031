"""From two meshes to the map between them, with its verdict."""
