"""One file for each command. Its `run` gives the JSON object and the summary."""
