"""Graphs and images with their labels."""
