"""Figures made of rounded bones: any build and pose of one kind of shape, each labelled on the kind's template."""
