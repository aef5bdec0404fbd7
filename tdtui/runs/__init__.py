"""A world, a method, settings, random state and history: step, rewind, save."""
