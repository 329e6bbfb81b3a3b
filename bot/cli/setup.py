def setup() -> None:
    """Add model, search and chat keys, test each, and store them."""
    from bot.setup import walk_through

    walk_through()
