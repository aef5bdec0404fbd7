"""Exact values and exact policy scores, computed from the dynamics."""
