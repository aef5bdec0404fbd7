"""Runs a program and records what it does. It knows nothing of learning."""
