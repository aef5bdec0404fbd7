"""A run and its parts as the arrays of one .npz file."""
