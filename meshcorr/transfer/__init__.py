"""Carrying textures along a map."""
