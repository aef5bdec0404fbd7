"""Worlds: a map, an MDP or an environment becomes one `World`, whose source is tables or something to step."""
