"""What a corpus is made of: its files, its records and its index."""
