"""From bytes to a clean, typed table."""
