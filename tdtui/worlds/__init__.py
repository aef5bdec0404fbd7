"""Worlds: map text or a Gymnasium environment becomes transition arrays and something to draw."""
