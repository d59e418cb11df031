"""The versioned files that meshcorr stores for itself."""
