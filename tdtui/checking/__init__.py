"""Runs a program of the user's own, watches it, and explains what it does by our own methods."""
