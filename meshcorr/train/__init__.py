"""Fitting a labeler to shapes with known labels."""
