"""Algorithms on triangle meshes."""
