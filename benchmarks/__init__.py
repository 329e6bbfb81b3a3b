"""Commands that measure Footnote. See docs/benchmarks.md."""
