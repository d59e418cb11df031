"""From a mesh to the descriptors and patches that a network reads."""
