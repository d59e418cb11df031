"""The final fit: the user's own template, deformed onto the other mesh. Lengths are in square roots of the area."""
