"""The terminal itself: its driver, and the budget of bytes."""
