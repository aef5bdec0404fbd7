"""A canvas, and dialogs on it. Nothing here knows of learning."""
