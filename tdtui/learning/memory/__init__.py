"""What rules keep between steps."""
