"""The playground, comparisons, lessons and help."""
