"""The terminal: progress on standard error, reports on standard output."""
