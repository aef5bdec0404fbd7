"""Saves, loads and keeps runs, and reads and writes tables."""
