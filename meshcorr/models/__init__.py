"""Patch operators, the convolution on them, and labelers."""
