"""From evidence to a checked report."""
