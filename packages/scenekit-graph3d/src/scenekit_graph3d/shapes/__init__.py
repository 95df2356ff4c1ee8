"""Whole shapes as codes: the back ends `atlasnet` and `deepsdf`."""
