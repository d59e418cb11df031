"""Maps between two shapes, with no training."""
