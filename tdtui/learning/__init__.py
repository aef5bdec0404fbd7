"""The update rules and the compiled loop that applies them."""
