"""The Model Context Protocol: Footnote as tools for another agent."""
