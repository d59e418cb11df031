"""The ways to a coarse map."""
