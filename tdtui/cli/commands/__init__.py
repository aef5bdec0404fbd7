"""One file for each command.

A command's docstring is its line in --help. It has `EXAMPLES`, `add_arguments(parser)` and `run(arguments)`, which
gives an `Output`. --help imports every command, so each imports whatever needs numpy inside its functions.
"""
