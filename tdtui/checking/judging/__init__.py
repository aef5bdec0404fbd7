"""Explains a record by our own methods. It runs none of the program's code."""
