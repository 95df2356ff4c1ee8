"""Furniture down to its parts: DSG-Net's object networks, as SceneHGN uses them."""
