"""What every part uses: errors, files, text and typed options."""
