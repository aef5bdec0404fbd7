"""What plain functions can tell the compiler."""


def seldom(holds: bool) -> bool:
    """Tells the compiler that a condition is rarely true, so that it keeps its registers for the usual way."""
    return holds
