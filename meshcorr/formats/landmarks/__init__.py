"""Landmarks and pins, in tables and in the files of other programs."""
