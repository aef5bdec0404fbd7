"""Supplies `import gym` from Gymnasium, while code that the user named is running."""
