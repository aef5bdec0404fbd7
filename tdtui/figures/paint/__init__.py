"""Draws with matplotlib. Nothing imports this until a figure is wanted."""
