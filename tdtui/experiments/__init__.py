"""Many seeds and sweeps, on threads."""
