"""What happens inside the child process: a program is watched, judged, scored and reported on."""
