"""A team's chat as a source."""
