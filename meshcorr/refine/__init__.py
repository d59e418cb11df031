"""Filters that improve a map."""
