"""One parser for each kind of file. They run in the workers."""
