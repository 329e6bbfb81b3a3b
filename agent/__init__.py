"""The research core. It knows no chat platform, database or job engine."""
