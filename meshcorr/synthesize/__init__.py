"""Generated shapes with known correspondence."""
