"""What a team knows and has decided, and which of it a question may use."""
