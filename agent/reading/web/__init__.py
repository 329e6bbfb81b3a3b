"""Getting the bytes of a page: the address guard, the fetcher and its fallbacks."""
