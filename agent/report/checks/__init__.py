"""Whether a passage backs a statement."""
