"""Data types, settings and errors."""
