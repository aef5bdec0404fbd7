"""All that a key can change."""
