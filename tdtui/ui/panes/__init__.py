"""Pure painting."""
