"""From markup to the main text of a page."""
