from bot.cli.options import Corpus


def mcp(corpus: Corpus = None) -> None:
    """Offer research, read and verify to an MCP client, over standard input and output."""
    import asyncio

    from adapters.mcp.server import build_server
    from bot.desk import open_desk
    from bot.jobs.node import open_node
    from bot.research import open_loop
    from bot.settings import load_settings

    settings = load_settings()
    settings.corpus = corpus or settings.corpus

    async def serve() -> None:
        async with (
            open_node(settings, foreground=True) as node,
            open_loop(settings, node.page_cache) as loop,
            open_desk(settings, "mcp", loop) as desk,
        ):
            await build_server(desk, loop.library).run_stdio_async()

    asyncio.run(serve())
