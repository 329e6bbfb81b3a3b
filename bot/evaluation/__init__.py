"""Runs questions whose answers are known, and grades the reports."""
