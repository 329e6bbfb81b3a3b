"""Watches: questions that are checked again on a schedule, and speak up only when the answer changes."""
