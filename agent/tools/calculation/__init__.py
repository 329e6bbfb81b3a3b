"""What `run_python` is made of: a sandbox, the inputs it is given, and the tracing of its numbers."""
