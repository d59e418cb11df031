"""A folder or a cache of shapes, and what is known to correspond among them."""
