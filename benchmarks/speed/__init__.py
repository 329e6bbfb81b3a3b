"""Footnote beside gpt-researcher, in a world with fixed delays."""
