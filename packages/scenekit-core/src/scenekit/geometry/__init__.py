"""Boxes, walls and meshes as plain arrays."""
