"""What charts and maps show, as data for the panes, and the same drawn into files."""
