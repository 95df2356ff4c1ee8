"""Adapters for other people's data sets."""
