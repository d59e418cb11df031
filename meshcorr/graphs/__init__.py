"""Learning on graphs, with the same operators as on meshes."""
