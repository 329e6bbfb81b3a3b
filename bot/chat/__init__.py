"""Chat policy, written once for all platforms."""
