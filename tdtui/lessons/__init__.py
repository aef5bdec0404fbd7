"""Captions and steps, as data over runs and experiments."""
