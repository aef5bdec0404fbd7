"""Shows a running program in the playground."""
