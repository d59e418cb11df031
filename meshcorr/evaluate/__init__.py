"""Scores and curves of maps against the truth."""
